#include "filters/levels.hpp"

#include <windrow/elementwise.hpp>
#include <windrow/superpixels.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "primitives/value_range.hpp"

namespace windrow {

using namespace detail;

namespace {

/// Data that spans less than this share of its type's range has fewer bits than the type: 14 or
/// less of 16.
constexpr double unused_bits_share = 0.25;
/// Floats that went through a filter overshoot 0 and 1 a little, and are still an ordinary picture.
constexpr double overshoot = 0.1;

/// The mask with shape (height, width), or none.
Array checked_mask(std::string_view operation, const Image& image, const Array& mask) {
    require(static_cast<bool>(image), operation, ": image must be an image, got none");
    if (!mask) {
        return {};
    }
    require_same_device(operation, image.device(), mask.device());
    require(mask.dtype() != DType::f16 && mask.dtype() != DType::f32, operation,
            ": mask must be integers, got ", mask.dtype());
    const Shape shape{image.height(), image.width()};
    require(mask.shape() == shape || mask.shape() == Shape{shape[0], shape[1], 1}, operation,
            ": mask must have the image's shape ", shape, ", got ", mask.shape());
    return mask.reshape(shape);
}

bool fits_8_bits(std::string_view operation, const Image& image, const Array& mask) {
    const Array bytes = !mask || mask.dtype() == DType::u8 ? mask : not_equal(mask, 0);
    gpu::Recorder recorder(image.device(), operation);
    return image.device().is_gpu() ? fits_8_bits_gpu(recorder, raster_of(image), bytes)
                                   : fits_8_bits_cpu(raster_of(image), bytes);
}

std::optional<ValueRange> find_unusual_range(std::string_view operation, const Image& image,
                                             const Array& mask) {
    if (image.dtype() == DType::u8) {
        return std::nullopt;
    }
    const double white = white_of(image.dtype());
    const ValueRange used = value_range(image, mask);
    const bool overshoots = used.low < -overshoot || used.high > white + overshoot;
    const bool narrow = used.high - used.low < unused_bits_share * white;
    if (overshoots || (narrow && !fits_8_bits(operation, image, mask))) {
        return used;
    }
    return std::nullopt;
}

Image quantise(const Image& image, const ValueRange& range) {
    const Raster& source = raster_of(image);
    RasterFormat format = source;
    format.dtype = DType::u8;
    const Raster levels = empty_raster(image.device(), format);
    gpu::Recorder recorder(image.device(), "to_levels");
    if (image.device().is_gpu()) {
        quantise_gpu(recorder, source, range, levels);
    } else {
        quantise_cpu(source, range, levels);
    }
    return image_of(levels);
}

}  // namespace

std::optional<ValueRange> unusual_range(const Image& image, const Array& mask) {
    constexpr std::string_view name = "unusual_range";
    return find_unusual_range(name, image, checked_mask(name, image, mask));
}

Levels to_levels(const Image& image, const LevelsOptions& options) {
    constexpr std::string_view name = "to_levels";
    const Array mask = checked_mask(name, image, options.mask);
    check_range(name, options.range);
    if (options.range && image.dtype() == DType::f32) {
        value_range(image, mask);  // To refuse NaN.
    }
    const std::optional<ValueRange> stretched =
        options.range ? options.range : find_unusual_range(name, image, mask);
    if (image.dtype() == DType::u8 && !stretched) {
        return {image};
    }
    return {quantise(image, stretched.value_or(ValueRange{0, white_of(image.dtype())})), stretched};
}

}  // namespace windrow
