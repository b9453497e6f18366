// The twin of band_bilateral.wgsl. A tile of one slice and its halo are spread into planes first.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "cpu/parallel.hpp"
#include "filters/band_filters.hpp"
#include "primitives/keys.hpp"
#include "primitives/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/band_bilateral_cpu.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using F32 = hn::ScalableTag<float>;
using U32 = hn::ScalableTag<std::uint32_t>;
using Reals = hn::Vec<F32>;

constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(F32()));
constexpr std::int64_t tile_height = 32;

/// Narrower with more bands, so that the rows which a window spans stay in the cache.
std::int64_t tile_width(const Raster& source) { return source.channels.count <= 8 ? 128 : 32; }

HWY_INLINE Reals splat(float value) { return hn::Set(F32(), value); }

/// 2^-t, or 0 where the tap has no weight.
HWY_INLINE Reals falloff(Reals t) {
    const hn::RebindToSigned<F32> i32;
    const auto counts = hn::Lt(t, splat(weightless_octaves));
    // A sum with this is rounded to a whole number, which its low bits then hold.
    const Reals shifted = hn::Add(t, splat(0x1p23F));
    const Reals x = hn::Sub(hn::Sub(shifted, splat(0x1p23F)), t);
    Reals power = splat(power_terms[0]);
    for (const float term : {power_terms[1], power_terms[2], power_terms[3], 1.0F}) {
        power = hn::Add(hn::Mul(power, x), splat(term));
    }
    const auto bits =
        hn::Sub(hn::BitCast(i32, power), hn::ShiftLeft<23>(hn::BitCast(i32, shifted)));
    return hn::IfThenElseZero(counts, hn::BitCast(F32(), bits));
}

HWY_INLINE Reals reciprocal(Reals value) {
    Reals estimate =
        hn::BitCast(F32(), hn::Sub(hn::Set(U32(), reciprocal_seed), hn::BitCast(U32(), value)));
    for (int step = 0; step < reciprocal_steps; ++step) {
        estimate = hn::Mul(estimate, hn::Sub(splat(2), hn::Mul(value, estimate)));
    }
    return estimate;
}

/// Planes hold floats, or the ordered keys of integers that no float holds.
template <bool HoldsKeys>
HWY_INLINE Reals scaled_difference(const float* tap, const float* centre, float gain) {
    const Reals a = hn::LoadU(F32(), tap);
    const Reals b = hn::LoadU(F32(), centre);
    Reals difference;
    if constexpr (HoldsKeys) {
        const auto key_a = hn::BitCast(U32(), a);
        const auto key_b = hn::BitCast(U32(), b);
        // Each half is exact, so the difference is rounded once.
        const auto apart = hn::AbsDiff(key_a, key_b);
        const auto real = [](auto half) HWY_ATTR {
            return hn::ConvertTo(F32(), hn::BitCast(hn::RebindToSigned<F32>(), half));
        };
        difference = hn::Add(hn::Mul(real(hn::ShiftRight<16>(apart)), splat(0x1p16F)),
                             real(hn::And(apart, hn::Set(U32(), 0xffff))));
        difference = hn::IfThenElse(hn::RebindMask(F32(), hn::Lt(key_a, key_b)),
                                    hn::Neg(difference), difference);
    } else {
        difference = hn::Sub(a, b);
    }
    return hn::Clamp(hn::Mul(difference, splat(gain)), splat(-max_band_difference),
                     splat(max_band_difference));
}

template <class T>
constexpr bool holds_keys = std::is_integral_v<T> && sizeof(T) == 4;

/// Each of its lines has a plane for each band, and then one with the octaves that leave a pixel
/// out, or 0.
class Tile {
public:
    Tile(const Raster& source, const Raster& result, const BandWeights& weights)
        : source_(source),
          from_(host_view(source)),
          to_(host_view(result)),
          weights_(weights),
          bands_(source.channels.count),
          plane_(tile_width(source) + (2 * std::int64_t{weights.reach[2]})),
          line_(plane_ * (bands_ + 1)),
          slice_(line_ * (tile_height + (2 * std::int64_t{weights.reach[1]}))),
          planes_(slice_ * ((2 * weights.reach[0]) + 1)),
          changes_(bands_ * tile_width(source)),
          scratch_(2 * bands_ * lanes) {
        for (const auto& [offset, octaves] : weights.taps) {
            taps_.push_back({(offset[0] * slice_) + (offset[1] * line_) + offset[2], octaves});
        }
    }

    template <class T>
    void filter(std::int64_t z, std::int64_t top, std::int64_t left) {
        const auto [deep, high, wide] = weights_.reach;
        const std::int64_t height = std::min(tile_height, from_.height - top);
        const std::int64_t width = std::min(tile_width(source_), from_.width - left);
        float* const corner = planes_.data() + (deep * slice_) + (high * line_) + wide;
        for (std::int64_t dz = -deep; dz <= deep; ++dz) {
            for (std::int64_t y = -high; y < height + high; ++y) {
                spread<T>(z + dz, top + y, left - wide,
                          corner + (dz * slice_) + (y * line_) - wide);
            }
        }
        for (std::int64_t y = 0; y < height; ++y) {
            const float* const centres = corner + (y * line_);
            for (std::int64_t x = 0; x < width; x += lanes) {
                bands_ == 1 ? average<holds_keys<T>, 1>(centres + x, x)
                            : average<holds_keys<T>, 0>(centres + x, x);
            }
            store<T>((z * from_.height) + top + y, left, width, centres + (bands_ * plane_));
        }
    }

private:
    struct Tap {
        std::int64_t offset;
        float octaves;
    };

    /// Fills a line from pixel `first` of a row, which may lie outside the raster.
    template <class T>
    void spread(std::int64_t z, std::int64_t y, std::int64_t first,
                float* HWY_RESTRICT line) const {
        float* const left_out = line + (bands_ * plane_);
        std::fill_n(left_out, plane_, weightless_octaves);
        if (z < 0 || z >= source_.extent.depth || y < 0 || y >= from_.height) {
            return;
        }
        const std::int64_t begin = std::max<std::int64_t>(first, 0);
        const std::int64_t count = std::min(first + plane_, from_.width) - begin;
        const std::int64_t bands = bands_;
        const T* const samples = row<const T>(from_, (z * from_.height) + y) + (begin * bands);
        const std::uint8_t* const mask = mask_row(source_, (z * from_.height) + y);
        float* const gaps = left_out + (begin - first);
        for (std::int64_t x = 0; x < count; ++x) {
            gaps[x] = mask != nullptr && mask[begin + x] == 0 ? weightless_octaves : 0;
        }
        for (std::int64_t band = 0; band < bands; ++band) {
            float* const plane = line + (band * plane_) + (begin - first);
            for (std::int64_t x = 0; x < count; ++x) {
                const T sample = samples[(x * bands) + band];
                if constexpr (holds_keys<T>) {
                    plane[x] = std::bit_cast<float>(ordered_key(sample));
                } else if constexpr (std::is_integral_v<T>) {
                    plane[x] = sample;
                } else {
                    const bool is_finite = std::isfinite(sample);
                    plane[x] = is_finite ? sample : 0;
                    gaps[x] = is_finite ? gaps[x] : weightless_octaves;
                }
            }
        }
    }

    /// Puts how far each band of a vector of pixels moves into changes_. `Bands` is 0 for any.
    template <bool HoldsKeys, int Bands>
    void average(const float* centres, std::int64_t x) {
        const F32 d;
        const std::int64_t bands = Bands != 0 ? Bands : bands_;
        const std::int64_t plane = plane_;
        const BandWeights::Scale* const scales = weights_.scales.data();
        HWY_ALIGN float registers[2 * lanes];
        float* HWY_RESTRICT const sums = Bands == 1 ? registers : scratch_.data();
        float* HWY_RESTRICT const differences = sums + (bands * lanes);
        for (std::int64_t band = 0; band < bands; ++band) {
            hn::Store(hn::Zero(d), d, sums + (band * lanes));
        }
        Reals total = hn::Zero(d);
        for (const auto [offset, octaves] : taps_) {
            const float* const taps = centres + offset;
            Reals t = hn::Add(splat(octaves), hn::LoadU(d, taps + (bands * plane)));
            for (std::int64_t band = 0; band < bands; ++band) {
                const Reals scaled = scaled_difference<HoldsKeys>(
                    taps + (band * plane), centres + (band * plane), scales[band].gain);
                hn::Store(scaled, d, differences + (band * lanes));
                t = hn::Add(t, hn::Mul(scaled, scaled));
            }
            const Reals weight = falloff(t);
            total = hn::Add(total, weight);
            for (std::int64_t i = 0; i < bands * lanes; i += lanes) {
                hn::Store(
                    hn::Add(hn::Load(d, sums + i), hn::Mul(weight, hn::Load(d, differences + i))),
                    d, sums + i);
            }
        }
        const Reals share = reciprocal(hn::Max(total, splat(1)));
        const std::int64_t width = tile_width(source_);
        for (std::int64_t band = 0; band < bands; ++band) {
            const Reals mean = hn::Mul(hn::Load(d, sums + (band * lanes)), share);
            hn::Store(hn::IfThenZeroElse(hn::Lt(hn::Abs(mean), splat(least_mean)),
                                         hn::Mul(mean, splat(scales[band].inverse))),
                      d, changes_.data() + (band * width) + x);
        }
    }

    template <class T>
    static T changed(T sample, float change) {
        if constexpr (std::is_integral_v<T>) {
            using Limits = std::numeric_limits<T>;
            return static_cast<T>(std::clamp<double>(sample + double{std::rint(change)},
                                                     Limits::min(), Limits::max()));
        } else {
            return change == 0 ? sample : sample + change;
        }
    }

    template <class T>
    void store(std::int64_t line, std::int64_t left, std::int64_t count, const float* gaps) const {
        const std::int64_t bands = bands_;
        const T* const samples = row<const T>(from_, line) + (left * bands);
        T* HWY_RESTRICT const means = row<T>(to_, line) + (left * bands);
        for (std::int64_t band = 0; band < bands; ++band) {
            const float* const changes = changes_.data() + (band * tile_width(source_));
            for (std::int64_t x = 0; x < count; ++x) {
                const std::int64_t i = (x * bands) + band;
                means[i] = changed(samples[i], gaps[x] == 0 ? changes[x] : 0);
            }
        }
    }

    const Raster& source_;
    RasterView from_;
    RasterView to_;
    const BandWeights& weights_;
    std::int64_t bands_;
    // Strides.
    std::int64_t plane_;
    std::int64_t line_;
    std::int64_t slice_;
    std::vector<float> planes_;
    hwy::AlignedVector<float> changes_;
    hwy::AlignedVector<float> scratch_;
    std::vector<Tap> taps_;
};

void band_bilateral_tiles(const Raster& source, const Raster& result, const BandWeights& weights) {
    const Extent& extent = source.extent;
    const std::int64_t across = ceil_div(extent.width, tile_width(source));
    const std::int64_t down = ceil_div(extent.height, tile_height);
    const auto filter = with_value_type(source.dtype, []<class T>(T) { return &Tile::filter<T>; });
    cpu::parallel_for(source.device(), extent.depth * down * across, 1,
                      [&](std::int64_t first, std::int64_t last) {
                          Tile tile(source, result, weights);
                          for (std::int64_t index = first; index < last; ++index) {
                              (tile.*filter)(index / across / down,
                                             index / across % down * tile_height,
                                             index % across * tile_width(source));
                          }
                      });
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(band_bilateral_tiles);

Raster band_bilateral_cpu(const Raster& source, const BandWeights& weights) {
    Raster result = empty_like(source);
    HWY_DYNAMIC_DISPATCH(band_bilateral_tiles)(source, result, weights);
    return result;
}

}  // namespace windrow::detail
#endif
