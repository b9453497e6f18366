#pragma once

#include "console.hpp"
#include "plan.hpp"

namespace windrow::cli {

/// The last lines of a run: what was written, on which device, and what failed.
void print_summary(const Plan& plan, double seconds, Console& console);

}  // namespace windrow::cli
