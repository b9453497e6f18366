#pragma once

#include <cstdint>
#include <windrow/filters.hpp>

namespace windrow::detail {

/// How far from a pixel denoise() reads. A part of an image with so wide a halo gives the same
/// bytes as the whole.
constexpr std::int64_t reach_of(const DenoiseOptions& options) {
    return std::int64_t{options.median / 2} + options.radius;
}

}  // namespace windrow::detail
