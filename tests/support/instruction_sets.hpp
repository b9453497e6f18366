#pragma once

#include <functional>

namespace windrow::test {

/// Calls `check` once for each instruction set that the library has and this CPU runs.
void for_each_instruction_set(const std::function<void()>& check);

}  // namespace windrow::test
