#pragma once

#include <cstdint>

#include "network/builder.hpp"

// Pools, reductions and Resize all run as a Resampling, which has a list of taps for each axis.
namespace windrow::detail::network {

/// For kernel sizes, strides, dilations and pads.
inline constexpr std::int64_t max_reach = 1 << 14;

/// Zeroed, and counted against what a model may ask for.
Taps make_taps(Builder& build, std::int64_t results, std::int64_t count);

/// Those that leave an axis as it is.
Taps unchanged(Builder& build, std::int64_t size);

View resample(Builder& build, const View& view, Resampling core);

/// The mean or the greatest along y, x or both.
View reduce_pixels(Builder& build, View view, bool greatest, bool along_y, bool along_x);

}  // namespace windrow::detail::network
