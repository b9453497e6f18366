// Samples to words and back: the twin of words.wgsl. The compiler vectorises the loops for plain
// rows, once for each instruction set.

#include "filters/word_codes.hpp"
#include "primitives/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/words_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace word_codes;

template <class Code, class T = typename Code::Sample>
void widen_samples(Code code, const T* __restrict samples, const std::uint8_t* __restrict mask,
                   std::int64_t count, std::uint32_t* __restrict words) {
    if (Code::are_sums || mask == nullptr) {
        for (std::int64_t i = 0; i < count; ++i) {
            words[i] = code.word(samples[i]);
        }
        return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
        words[i] = code.word(samples[i]) & (mask[i] != 0 ? all_ones : 0);
    }
}

template <class Code, class T = typename Code::Sample>
void narrow_words(Code code, const T* __restrict samples, const std::uint8_t* __restrict mask,
                  const std::uint32_t* __restrict words, std::int64_t count, T* __restrict target) {
    if (Code::are_sums || mask == nullptr) {
        for (std::int64_t i = 0; i < count; ++i) {
            target[i] = code.sample(words[i]);
        }
        return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
        const std::uint32_t own = code.word(samples[i]);
        const std::uint32_t filtered = words[i];
        target[i] = code.sample(mask[i] != 0 ? filtered : own);
    }
}

void widen_plain(const CodedRaster& source, std::int64_t y, std::uint32_t* words) {
    with_code(source, [&]<class Code>(Code code) {
        widen_samples(code, row<const typename Code::Sample>(host_view(source.raster), y),
                      mask_row(source.raster, y), source.words_per_row(), words);
    });
}

void narrow_plain(const CodedRaster& source, std::int64_t y, const std::uint32_t* words,
                  const RasterView& result) {
    with_code(source, [&]<class Code>(Code code) {
        using T = typename Code::Sample;
        narrow_words(code, row<const T>(host_view(source.raster), y), mask_row(source.raster, y),
                     words, source.words_per_row(), row<T>(result, y));
    });
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

using namespace word_codes;

HWY_EXPORT(widen_plain);
HWY_EXPORT(narrow_plain);

namespace {

template <class Code>
void widen_pixel(Code code, Channels channels, const typename Code::Sample* samples,
                 std::uint32_t* words) {
    const int colors = channels.colors();
    for (int channel = 0; channel < channels.count; ++channel) {
        words[channel] = code.word(samples[channel]);
    }
    for (int channel = 0; channels.has_alpha() && channel < colors; ++channel) {
        if (!(samples[colors] > 0)) {
            words[channel] = 0;
        } else if constexpr (Code::are_sums) {
            words[channel] = code.word(samples[channel], samples[colors]);
        }
    }
    if constexpr (Code::are_sums) {
        words[channels.count] = Code::whole;
    }
}

template <class Code, class T = typename Code::Sample>
void narrow_pixel(Code code, Channels channels, const T* samples, const std::uint32_t* words,
                  T* result) {
    for (int channel = 0; channel < channels.count; ++channel) {
        if constexpr (Code::are_sums) {
            // Colour is divided by alpha if there is any, and all else by the last word.
            const int weight = channel < channels.colors() ? channels.colors() : channels.count;
            result[channel] = code.mean(words[channel], words[weight], samples[channel]);
        } else {
            result[channel] = words[channel] == 0 ? samples[channel] : code.sample(words[channel]);
        }
    }
}

}  // namespace

void widen_row(const CodedRaster& source, std::int64_t y, std::uint32_t* words) {
    if (is_plain(source)) {
        HWY_DYNAMIC_DISPATCH(widen_plain)(source, y, words);
        return;
    }
    with_code(source, [&]<class Code>(Code code) {
        const auto* const samples = row<const typename Code::Sample>(host_view(source.raster), y);
        const Channels channels = source.raster.channels;
        const std::int64_t width = source.raster.extent.width;
        const std::uint8_t* const mask = mask_row(source.raster, y);
        const std::int64_t step = source.words_per_pixel();
        std::fill_n(words, width * step, 0);
        for (std::int64_t x = 0; x < width; ++x) {
            if (mask == nullptr || mask[x] != 0) {
                widen_pixel(code, channels, samples + (x * channels.count), words + (x * step));
            }
        }
    });
}

void narrow_row(const CodedRaster& source, std::int64_t y, const std::uint32_t* words,
                const RasterView& result) {
    if (is_plain(source)) {
        HWY_DYNAMIC_DISPATCH(narrow_plain)(source, y, words, result);
        return;
    }
    with_code(source, [&]<class Code>(Code code) {
        using T = typename Code::Sample;
        const T* const samples = row<const T>(host_view(source.raster), y);
        T* const target = row<T>(result, y);
        const Channels channels = source.raster.channels;
        const std::int64_t width = source.raster.extent.width;
        const std::uint8_t* const mask = mask_row(source.raster, y);
        const std::int64_t step = source.words_per_pixel();
        std::copy_n(samples, width * channels.count, target);
        for (std::int64_t x = 0; x < width; ++x) {
            if (mask == nullptr || mask[x] != 0) {
                narrow_pixel(code, channels, samples + (x * channels.count), words + (x * step),
                             target + (x * channels.count));
            }
        }
    });
}

}  // namespace windrow::detail
#endif
