#pragma once

#include "console.hpp"
#include "plan.hpp"
#include "program.hpp"

namespace windrow::cli {

/// Does the plan's waiting tasks, and records in each how it went. It throws only what would fail
/// them all, such as there being no GPU in a mode that needs one.
void run_tasks(const Job& job, Plan& plan, const Settings& settings, const Media& media,
               Console& console);

}  // namespace windrow::cli
