#include "levels.hpp"

#include <algorithm>

#include "core/images.hpp"
#include "cpu/parallel.hpp"

namespace windrow::cli {
namespace {

/// Data that stays in this share of its type's range has fewer bits than the type: 14 or less
/// of 16.
constexpr double unused_bits_share = 0.25;
/// Floats that went through a filter overshoot 0 and 1 a little, and are still an ordinary picture.
constexpr double overshoot = 0.1;

constexpr std::int64_t rows_per_task = 32;

/// NaN, which a mask may hide, becomes 0.
std::uint8_t level_of(double sample, double low, double scale) {
    const double level = ((sample - low) * scale) + 0.5;
    return level > 0 ? static_cast<std::uint8_t>(std::min(level, 255.0)) : 0;
}

template <class T>
Image quantise(const Image& image, const ValueRange& range) {
    Image result = detail::empty_image(image.device(), image.width(), image.height(),
                                       image.channels(), DType::u8);
    const ImageView from = detail::host_view(image);
    const ImageView to = detail::host_view(result);
    const std::int64_t samples = from.width * from.channels;
    const double scale = 255 / (range.high - range.low);
    const double alpha_scale = 255 / whole_range(image.dtype()).high;
    const auto convert_rows = [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t y = begin; y < end; ++y) {
            const T* const in = detail::row<const T>(from, y);
            auto* const out = detail::row<std::uint8_t>(to, y);
            for (std::int64_t i = 0; i < samples; ++i) {
                out[i] = level_of(in[i], range.low, scale);
            }
            for (std::int64_t i = from.channels - 1; image.has_alpha() && i < samples;
                 i += from.channels) {
                // What can be seen at all must not become masked.
                out[i] = std::max<std::uint8_t>(level_of(in[i], 0, alpha_scale), in[i] != 0);
            }
        }
    };
    detail::cpu::parallel_for(image.device(), from.height, rows_per_task, convert_rows);
    return result;
}

}  // namespace

ValueRange whole_range(DType dtype) {
    if (dtype == DType::u8) {
        return {0, 255};
    }
    return {0, dtype == DType::u16 ? 65535.0 : 1.0};
}

Levels to_levels(const Image& image, const Array& mask, const std::optional<ValueRange>& stated) {
    if (image.dtype() == DType::u8) {
        return stated ? Levels{quantise<std::uint8_t>(image, *stated), true} : Levels{image};
    }
    const ValueRange whole = whole_range(image.dtype());
    const ValueRange used = value_range(image, mask);  // Also refuses NaN.
    const bool stretched = stated || used.high < unused_bits_share * whole.high ||
                           used.low < -overshoot || used.high > whole.high + overshoot;
    const ValueRange range = stretched ? stated.value_or(used) : whole;
    return {image.dtype() == DType::u16 ? quantise<std::uint16_t>(image, range)
                                        : quantise<float>(image, range),
            stretched};
}

}  // namespace windrow::cli
