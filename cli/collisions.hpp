#pragma once

#include <vector>

#include "plan.hpp"

namespace windrow::cli {

/// An output on top of an input, or of another output of its file, is a mistake in the command, and
/// stops it. Inputs that share a stem are a matter of those files alone.
void refuse_collisions(const Job& job, std::vector<Task>& tasks);

}  // namespace windrow::cli
