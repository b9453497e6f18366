#pragma once

#include <cstdint>
#include <string_view>

#include "core/fail.hpp"

// Shaders index with 32 bits. These limits hold on every device, so that a fallback never changes
// what is accepted.
namespace windrow::detail {

/// Of a side or a coordinate: sums of a few of them, and a row of four channels, fit an i32.
inline constexpr std::int64_t max_tile_extent = std::int64_t{1} << 28;
/// With four channels, an element's place in its tile is then below 2^31.
inline constexpr std::int64_t max_tile_pixels = std::int64_t{1} << 29;
inline constexpr std::int64_t max_tile_count = std::int64_t{1} << 31;

inline void require_at_most(std::string_view operation, std::string_view name, std::int64_t value,
                            std::int64_t limit) {
    if (value > limit) {
        fail(ErrorCode::limit_exceeded, operation, ": ", name, " must be at most ", limit, ", got ",
             value);
    }
}

inline void require_extent(std::string_view operation, std::string_view name, std::int64_t value) {
    require(value >= 1, operation, ": ", name, " must be at least 1, got ", value);
    require_at_most(operation, name, value, max_tile_extent);
}

}  // namespace windrow::detail
