#include "morphology/dilate.hpp"

#include <algorithm>
#include <cmath>

#include "core/extents.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "filters/separable.hpp"

namespace windrow {
namespace detail {
namespace {

Image take_extreme(std::string_view operation, const Image& image, Coding coding,
                   const MorphologyOptions& options) {
    const CodedRaster source{any_raster_of(image), coding};
    gpu::Recorder recorder(image.device(), operation);
    return image_of(options.footprint == Footprint::disc
                        ? dilate_by_ball(recorder, source, options.radius)
                        : dilate_by_box(recorder, source,
                                        reach_within(operation, options.radius, source.raster)));
}

}  // namespace

std::array<std::int64_t, 3> reach_within(std::string_view operation, double radius,
                                         const RasterFormat& format) {
    require(radius >= 0 && std::isfinite(radius), operation,
            ": radius must be finite and at least 0, got ", radius);
    std::array<std::int64_t, 3> reach = sides_of(format.extent);
    for (int axis = 0; axis < 3; ++axis) {
        const double pixels = radius * radius_slack / format.spacing[axis];
        reach[axis] =
            static_cast<std::int64_t>(std::min(pixels, static_cast<double>(reach[axis] - 1)));
    }
    return reach;
}

Raster dilate_by_box(gpu::Recorder& recorder, const CodedRaster& source,
                     const std::array<std::int64_t, 3>& reach) {
    const AxisTaps taps{{{.reach = reach[0]}, {.reach = reach[1]}, {.reach = reach[2]}}};
    return recorder.device().is_gpu() ? separable_gpu(recorder, source, taps)
                                      : separable_cpu(source, taps);
}

}  // namespace detail

Image dilate(const Image& image, const MorphologyOptions& options) {
    return detail::take_extreme("dilate", image, detail::Coding::rising_keys, options);
}

Image erode(const Image& image, const MorphologyOptions& options) {
    return detail::take_extreme("erode", image, detail::Coding::falling_keys, options);
}

}  // namespace windrow
