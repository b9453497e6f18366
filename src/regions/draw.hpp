#pragma once

#include <windrow/regions.hpp>

#include "gpu/recorder.hpp"

namespace windrow::detail {

/// Mean colours if there are means, and boundaries otherwise.
struct DrawJob {
    Array labels;  ///< 0 outside the image's mask.
    Raster image;
    Raster output;
    Array means;
    std::array<std::uint32_t, 4> line{};  ///< The bits of a boundary pixel's samples.
};

void draw_cpu(const DrawJob& job);
void draw_gpu(gpu::Recorder& recorder, const DrawJob& job);

}  // namespace windrow::detail
