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

/// For the members of a parameter struct, whose range has been checked.
constexpr std::uint32_t as_u32(std::int64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::int32_t as_i32(std::int64_t value) { return static_cast<std::int32_t>(value); }

}  // namespace windrow::detail
