#include "levels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "flag_values.hpp"

namespace windrow::cli {
namespace {

/// Data that spans less than this share of its type's range has fewer bits than the type: 14 or
/// less of 16.
constexpr double unused_bits_share = 0.25;
/// Floats that went through a filter overshoot 0 and 1 a little, and are still an ordinary picture.
constexpr double overshoot = 0.1;

constexpr std::int64_t rows_per_task = 32;

constexpr double white_steps = 65535;
constexpr double steps_per_level = white_steps / 255;

/// A value in 16-bit steps. A float that is a whole number of them but for its own rounding becomes
/// that number, so that every type of one picture rounds to the same levels.
template <class T>
double steps_of(double value) {
    if constexpr (std::is_integral_v<T>) {
        return value * (white_steps / std::numeric_limits<T>::max());
    } else {
        const double steps = value * white_steps;
        const double whole = std::rint(steps);
        return std::abs(steps - whole) <= whole * std::numeric_limits<T>::epsilon() ? whole : steps;
    }
}

/// Whether 8 bits hold every visible colour sample without loss.
template <class T>
bool is_8_bit(const Image& image, const Array& mask) {
    const ImageView view = detail::host_view(image);
    const std::vector shown = mask ? mask.read<std::uint8_t>() : std::vector<std::uint8_t>();
    const int colors = view.channels - (image.has_alpha() ? 1 : 0);
    const auto is_level = [](T sample) {
        const double level = steps_of<T>(sample) / steps_per_level;
        return level >= 0 && level <= 255 && level == std::rint(level);
    };
    for (std::int64_t y = 0; y < view.height; ++y) {
        const T* pixel = detail::row<const T>(view, y);
        for (std::int64_t x = 0; x < view.width; ++x, pixel += view.channels) {
            const bool hidden = (mask && shown[(y * view.width) + x] == 0) ||
                                (image.has_alpha() && pixel[colors] == 0);
            if (!hidden && !std::all_of(pixel, pixel + colors, is_level)) {
                return false;
            }
        }
    }
    return true;
}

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
    const double low = steps_of<T>(range.low);
    const double scale = 255 / (steps_of<T>(range.high) - low);
    const double alpha_scale = 255 / whole_range(image.dtype()).high;
    const auto convert_rows = [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t y = begin; y < end; ++y) {
            const T* const in = detail::row<const T>(from, y);
            auto* const out = detail::row<std::uint8_t>(to, y);
            for (std::int64_t i = 0; i < samples; ++i) {
                out[i] = level_of(steps_of<T>(in[i]), low, scale);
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

void add_range_flag(Flags& flags, std::optional<ValueRange>& range, const std::string& help) {
    const auto read = [&range](const std::string& text) {
        const std::vector<double> ends = parse_numbers("--range", text);
        detail::require(ends.size() == 2 && ends[0] < ends[1],
                        "--range must be two numbers, the lower first, as in 0,4095; got '", text,
                        "'");
        range = ValueRange{ends[0], ends[1]};
    };
    flags.add_custom("--range", "LOW,HIGH", read, help);
}

std::optional<ValueRange> unusual_range(const Image& image, const Array& mask) {
    if (image.dtype() == DType::u8) {
        return std::nullopt;
    }
    const double white = whole_range(image.dtype()).high;
    const ValueRange used = value_range(image, mask);
    if (used.low < -overshoot || used.high > white + overshoot) {
        return used;
    }
    if (used.high - used.low >= unused_bits_share * white ||
        (image.dtype() == DType::u16 ? is_8_bit<std::uint16_t>(image, mask)
                                     : is_8_bit<float>(image, mask))) {
        return std::nullopt;
    }
    return used;
}

Levels to_levels(const Image& image, const Array& mask, const std::optional<ValueRange>& stated) {
    if (image.dtype() == DType::u8) {
        return stated ? Levels{quantise<std::uint8_t>(image, *stated), true} : Levels{image};
    }
    const std::optional<ValueRange> unusual = unusual_range(image, mask);  // Also refuses NaN.
    const ValueRange range = stated.value_or(unusual.value_or(whole_range(image.dtype())));
    return {image.dtype() == DType::u16 ? quantise<std::uint16_t>(image, range)
                                        : quantise<float>(image, range),
            stated || unusual};
}

}  // namespace windrow::cli
