#pragma once

#include <cstdint>

#include "large/coarse.hpp"

// How an image is cut for superpixels. It follows from the image and the options alone, and never
// from a device, so that the labels are the same everywhere.
namespace windrow::detail::large {

/// Of the windows that one process takes at a time: as many as fit WebGPU's default binding, and
/// leave room in memory for all that is made of them.
std::int64_t window_pixels(const RasterFormat& format);

/// The `size` that gives about `count` superpixels of `area` pixels in all.
double size_for_count(const RasterFormat& format, std::int64_t area, std::int64_t count);

struct SuperpixelPlan {
    /// With factors of 1 unless superpixels are too large for a window. All that follows is of the
    /// coarse image.
    Coarsening coarsening;
    double size = 0;
    Point halo{};
    double cell_pixels = 0;
    std::int64_t window_pixels = 0;

    [[nodiscard]] bool is_coarse() const { return coarsening.factors != Point{1, 1, 1}; }
};

SuperpixelPlan plan_superpixels(const RasterFormat& format, double size, int oversample);

}  // namespace windrow::detail::large
