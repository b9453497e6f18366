#pragma once

#include <string>

#include "devices_command.hpp"
#include "plan.hpp"

// What --json writes to standard output. Members may be added, but never renamed or removed.
namespace windrow::cli {

void print_json(const std::string& command, const Plan& plan, double seconds);
void print_json(const DeviceList& devices);

/// For a run that stopped as a whole.
void print_json_error(const std::string& message);

}  // namespace windrow::cli
