#pragma once

#include <array>
#include <cstdint>
#include <windrow/image.hpp>

#include "gpu/recorder.hpp"

namespace windrow::detail {

/// Interpolation weighs two rows 3:1 and two columns 1:1, and leaves chroma this many times larger.
inline constexpr std::int32_t chroma_weight = 8;

/// channel = (Y * luma_gain + U * u_gain + V * v_gain + bias) >> shift, then clamped.
struct FixedMatrix {
    int sample_shift = 0;  ///< Where a word's 10 bits start.
    int shift = 0;
    std::int32_t luma_gain = 0;
    std::array<std::int32_t, 4> u_gain{};
    std::array<std::int32_t, 4> v_gain{};
    std::array<std::int32_t, 4> bias{};
};

/// The planes of a frame on one device, and the matrix that makes them RGB.
struct YuvPlan {
    Raster luma;
    Raster u;  ///< With two bands if it holds V as well.
    Raster v;  ///< Then the same raster.
    FixedMatrix matrix;
};

void yuv_cpu(const YuvPlan& plan, const Image& rgb);
void yuv_gpu(gpu::Recorder& recorder, const YuvPlan& plan, const Image& rgb);

}  // namespace windrow::detail
