#pragma once

#include <array>
#include <vector>
#include <windrow/morphology.hpp>

#include "filters/words.hpp"

namespace windrow::detail {

/// So that a radius of 0.3 spans three steps of 0.1.
inline constexpr double radius_slack = 1 + 1e-9;

/// The whole pixels that `radius` spans along depth, height and width, within the raster.
std::array<std::int64_t, 3> reach_within(std::string_view operation, double radius,
                                         const RasterFormat& format);

/// The greatest word in a box that reaches so far along each axis.
Raster dilate_by_box(gpu::Recorder& recorder, const CodedRaster& source,
                     const std::array<std::int64_t, 3>& reach);

/// The same within `radius`.
Raster dilate_by_ball(gpu::Recorder& recorder, const CodedRaster& source, double radius);

}  // namespace windrow::detail
