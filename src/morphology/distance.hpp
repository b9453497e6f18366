#pragma once

#include <array>
#include <windrow/raster.hpp>

#include "gpu/recorder.hpp"

// The squared distance to the nearest clear pixel is a least sum of one term for each axis, so it
// is found an axis at a time (Meijster, Roerdink and Hesselink, 2000).
namespace windrow::detail {

struct Metric {
    /// Whether squares are i32, so that every order of work gives the same ones, and not f32.
    bool is_whole = true;
    /// The square of one step along depth, height and width, in units.
    std::array<double, 3> weights{1, 1, 1};
    float unit = 1;
};

/// The square of a pixel that has found no clear one. Any true square is less, and a sum of two
/// fits.
inline constexpr std::int32_t whole_far = 1 << 30;
inline constexpr float real_far = 0x1p120F;

Array distances_cpu(const Array& flags, const Extent& extent, const Metric& metric);
Array distances_gpu(gpu::Recorder& recorder, const Array& flags, const Extent& extent,
                    const Metric& metric);

}  // namespace windrow::detail
