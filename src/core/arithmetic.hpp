#pragma once

#include <cstdint>

namespace windrow::detail {

/// For a value of at least 0.
constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t divisor) {
    return (value / divisor) + (value % divisor != 0 ? 1 : 0);
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
    return ceil_div(value, multiple) * multiple;
}

}  // namespace windrow::detail
