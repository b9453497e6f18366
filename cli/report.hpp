#pragma once

#include <string>
#include <vector>

#include "console.hpp"
#include "plan.hpp"

// What the command says when it has finished: for people, and as JSON on standard output.
namespace windrow::cli {

void print_summary(const Plan& plan, double seconds, Console& console);
void print_json(const std::string& command, const Plan& plan, double seconds);

/// For a run that stopped as a whole.
void print_json_error(const std::string& message);

struct DeviceList {
    DeviceInfo cpu;
    std::vector<DeviceInfo> adapters;
    std::string advice;  ///< What to install, if there is no GPU.
};

void print_devices(const DeviceList& devices);
void print_json(const DeviceList& devices);

}  // namespace windrow::cli
