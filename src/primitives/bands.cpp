#include <windrow/bands.hpp>
#include <windrow/elementwise.hpp>

#include "core/fail.hpp"
#include "core/images.hpp"
#include "primitives/flags.hpp"

namespace windrow {

using namespace detail;

namespace {

constexpr std::int64_t max_bands = 256;

Image with_mask(std::string_view operation, Raster raster, const Array& mask) {
    if (const Array flags = checked_mask(operation, mask, raster)) {
        raster.mask = raster.mask ? select(flags, raster.mask, 0) : flags;
    }
    return image_of(std::move(raster));
}

Raster bands_of(std::string_view operation, const Array& samples, int axes,
                const std::array<double, 3>& spacing) {
    require(static_cast<bool>(samples), operation, ": samples must be an array, got none");
    const Shape shape = samples.shape();
    const std::string_view sides = axes == 3 ? "(depth, height, width" : "(height, width";
    require(samples.rank() == axes || samples.rank() == axes + 1, operation,
            ": samples must have shape ", sides, ") or ", sides, ", bands), got ", shape);
    require(samples.dtype() != DType::f16, operation, ": samples must be integers or f32, got f16");
    const std::int64_t count = samples.rank() == axes ? 1 : shape.back();
    if (count > max_bands) {
        fail(ErrorCode::limit_exceeded, operation, ": at most ", max_bands, " bands, got shape ",
             shape, "; bands are the last axis");
    }
    return raster_over(operation, samples,
                       {.extent = {.width = shape[axes - 1],
                                   .height = shape[axes - 2],
                                   .depth = axes == 3 ? shape[0] : 1,
                                   .axes = axes},
                        .channels = {.count = static_cast<int>(count), .meaning = Meaning::bands},
                        .dtype = samples.dtype(),
                        .spacing = spacing});
}

}  // namespace

Image masked(const Image& image, const Array& mask) {
    return with_mask("masked", any_raster_of(image), mask);
}

Image bands(const Array& samples, const BandsOptions& options) {
    return with_mask("bands", bands_of("bands", samples, 2, {1, 1, 1}), options.mask);
}

Image volume(const Array& samples, const VolumeOptions& options) {
    return with_mask("volume", bands_of("volume", samples, 3, options.spacing), options.mask);
}

}  // namespace windrow
