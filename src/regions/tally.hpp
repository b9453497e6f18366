#pragma once

#include "core/arithmetic.hpp"

// The tiles of "regions/tally.wgsl".
namespace windrow::detail {

/// A tile meets about nine superpixels of 32 px, and its 10-bit squares still sum within one word.
inline constexpr std::int64_t tally_tile = 64;

inline std::int64_t tally_tiles(std::int64_t width, std::int64_t rows) {
    return ceil_div(width, tally_tile) * ceil_div(rows, tally_tile);
}

}  // namespace windrow::detail
