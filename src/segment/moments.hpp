#pragma once

#include <bit>
#include <cstdint>

// From a cluster's sums to its centre. moments.wgsl is the twin.
namespace windrow::detail::segment {

/// To the nearest.
constexpr std::int32_t mean(std::uint64_t sum, std::uint64_t count) {
    return static_cast<std::int32_t>((sum + (count / 2)) / count);
}

/// log2 in 1/256, with a parabola between the octaves, of a variance from 1 to below 2^24.
constexpr std::uint32_t logarithm(std::uint32_t variance) {
    const std::uint32_t octave = std::bit_width(variance) - 1;
    const std::uint32_t fraction = ((variance << 8) >> octave) & 255;
    return (octave * 256) + fraction + ((fraction * (256 - fraction) * 11) >> 13);
}

}  // namespace windrow::detail::segment
