// Samples to words and back: the twin of words.wgsl and coding.wgsl. The compiler vectorises the
// loops for rows without gaps.

#include <algorithm>
#include <bit>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "filters/words.hpp"
#include "primitives/keys.hpp"

namespace windrow::detail {
namespace {

constexpr std::uint32_t all_ones = ~std::uint32_t{0};

template <class T, bool Rising>
struct Keys {
    using Sample = T;
    static constexpr bool are_sums = false;
    static constexpr std::uint32_t narrow = sizeof(T) < 4 ? 1 : 0;

    static std::uint32_t flipped(std::uint32_t key) {
        return std::is_same_v<T, float> && key == all_ones ? key : ~key;
    }
    static std::uint32_t word(T sample) {
        return Rising ? ordered_key(sample) + narrow : flipped(ordered_key(sample));
    }
    static T sample(std::uint32_t word) {
        return value_of_key<T>(Rising ? word - narrow : flipped(word));
    }
};

struct RealSums {
    using Sample = float;
    static constexpr bool are_sums = true;
    static constexpr std::uint32_t whole = std::bit_cast<std::uint32_t>(1.0F);

    static std::uint32_t word(float sample, float alpha = 1) {
        return std::bit_cast<std::uint32_t>(sample * alpha);
    }
    static float sample(std::uint32_t word) { return std::bit_cast<float>(word); }
    static float mean(std::uint32_t sum, std::uint32_t weight, float otherwise) {
        return sample(weight) > 0 ? sample(sum) / sample(weight) : otherwise;
    }
};

template <class T>
struct FixedSums {
    using Sample = T;
    static constexpr bool are_sums = true;
    static constexpr std::uint32_t whole = all_ones;
    static constexpr std::uint32_t to_16_bits = sizeof(T) == 1 ? 257 : 1;

    static std::uint32_t word(T sample) { return ordered_key(sample) * to_16_bits << 16; }
    static std::uint32_t word(T sample, T alpha) {
        return ordered_key(sample) * to_16_bits * ordered_key(alpha) * to_16_bits;
    }
    static T from_16_bits(std::uint16_t mean) {
        return value_of_key<T>((mean + (to_16_bits / 2)) / to_16_bits);
    }
    static T sample(std::uint32_t word) { return from_16_bits((word + 0x8000) >> 16); }
    static T mean(std::uint64_t sum, std::uint32_t weight, T otherwise) {
        return weight == 0 ? otherwise
                           : from_16_bits(
                                 std::min<std::uint64_t>((((sum << 17) / weight) + 1) / 2, 0xffff));
    }
};

/// Calls action(Code{}), with one of the structs above.
template <class Action>
void with_code(const CodedRaster& source, const Action& action) {
    with_value_type(source.raster.dtype, [&]<class T>(T) {
        if (source.has_keys()) {
            source.coding == Coding::rising_keys ? action(Keys<T, true>{})
                                                 : action(Keys<T, false>{});
        } else {
            action(std::conditional_t<sizeof(T) == 4, RealSums, FixedSums<T>>{});
        }
    });
}

const std::uint8_t* mask_row(const CodedRaster& source, std::int64_t y) {
    return source.raster.mask ? host_data<const std::uint8_t>(source.raster.mask) +
                                    (y * source.raster.extent.width)
                              : nullptr;
}

template <class Code>
void widen_pixel(Channels channels, const typename Code::Sample* samples, std::uint32_t* words) {
    const int colors = channels.colors();
    for (int channel = 0; channel < channels.count; ++channel) {
        words[channel] = Code::word(samples[channel]);
    }
    for (int channel = 0; channels.has_alpha() && channel < colors; ++channel) {
        if (!(samples[colors] > 0)) {
            words[channel] = 0;
        } else if constexpr (Code::are_sums) {
            words[channel] = Code::word(samples[channel], samples[colors]);
        }
    }
    if constexpr (Code::are_sums) {
        words[channels.count] = Code::whole;
    }
}

template <class Code, class T = typename Code::Sample>
void narrow_pixel(Channels channels, const T* samples, const std::uint32_t* words, T* result) {
    for (int channel = 0; channel < channels.count; ++channel) {
        if constexpr (Code::are_sums) {
            // Colour is divided by alpha if there is any, and all else by the last word.
            const int weight = channel < channels.colors() ? channels.colors() : channels.count;
            result[channel] = Code::mean(words[channel], words[weight], samples[channel]);
        } else {
            result[channel] = words[channel] == 0 ? samples[channel] : Code::sample(words[channel]);
        }
    }
}

}  // namespace

void widen_row(const CodedRaster& source, std::int64_t y, std::uint32_t* words) {
    with_code(source, [&]<class Code>(Code) {
        const auto* const samples = row<const typename Code::Sample>(host_view(source.raster), y);
        const Channels channels = source.raster.channels;
        const std::int64_t width = source.raster.extent.width;
        const std::uint8_t* const mask = mask_row(source, y);
        const std::int64_t step = source.words_per_pixel();
        if (!source.has_gaps()) {
            std::transform(samples, samples + (width * step), words,
                           [](auto sample) { return Code::word(sample); });
        } else if (step == 1) {
            std::transform(samples, samples + width, mask, words, [](auto sample, auto flag) {
                return Code::word(sample) & (flag != 0 ? all_ones : 0);
            });
        } else {
            std::fill_n(words, width * step, 0);
            for (std::int64_t x = 0; x < width; ++x) {
                if (mask == nullptr || mask[x] != 0) {
                    widen_pixel<Code>(channels, samples + (x * channels.count), words + (x * step));
                }
            }
        }
    });
}

void narrow_row(const CodedRaster& source, std::int64_t y, const std::uint32_t* words,
                const RasterView& result) {
    with_code(source, [&]<class Code>(Code) {
        using T = typename Code::Sample;
        const T* const samples = row<const T>(host_view(source.raster), y);
        T* const target = row<T>(result, y);
        const Channels channels = source.raster.channels;
        const std::int64_t width = source.raster.extent.width;
        const std::uint8_t* const mask = mask_row(source, y);
        const std::int64_t step = source.words_per_pixel();
        if (!source.has_gaps()) {
            std::transform(words, words + (width * step), target,
                           [](std::uint32_t word) { return Code::sample(word); });
        } else if (step == 1) {
            for (std::int64_t x = 0; x < width; ++x) {
                const std::uint32_t own = Code::word(samples[x]);
                const std::uint32_t filtered = words[x];
                target[x] = Code::sample(mask[x] != 0 ? filtered : own);
            }
        } else {
            std::copy_n(samples, width * channels.count, target);
            for (std::int64_t x = 0; x < width; ++x) {
                if (mask == nullptr || mask[x] != 0) {
                    narrow_pixel<Code>(channels, samples + (x * channels.count), words + (x * step),
                                       target + (x * channels.count));
                }
            }
        }
    });
}

}  // namespace windrow::detail
