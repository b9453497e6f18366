#pragma once

#include <windrow/primitives.hpp>
#include <windrow/raster.hpp>

#include "gpu/recorder.hpp"

// Any samples as one 16-bit level a pixel, so that later steps can work in integers. A level takes
// one subtraction and one product, which every device rounds alike.
namespace windrow::detail {

inline constexpr std::int64_t top_level = 0xffff;

/// Samples from `low` to `high`, both of which their type holds, spread over all levels.
struct LevelScale {
    LevelScale(DType dtype, const ValueRange& range);

    double low;
    double high;
    float levels_per_unit;
};

struct GreyOptions {
    int first_channel = 0;
    int channels = 1;  ///< Their levels are averaged.
    bool inverted = false;
};

/// u16, in pixel_shape(). Samples are clamped to the scale. The level of NaN is unspecified.
Array grey_levels(gpu::Recorder& recorder, const Raster& source, const LevelScale& scale,
                  const GreyOptions& options = {});

void grey_levels_cpu(const Raster& source, const LevelScale& scale, const GreyOptions& options,
                     const Array& levels);

}  // namespace windrow::detail
