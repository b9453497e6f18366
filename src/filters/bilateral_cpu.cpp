// The twin of bilateral.wgsl. A tile and its halo are spread into planes of 32-bit lanes first.

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.hpp"
#include "core/rasters.hpp"
#include "cpu/parallel.hpp"
#include "filters/filters.hpp"
#include "primitives/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/bilateral_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "filters/bilateral_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace bilateral_lanes;

constexpr std::int64_t plane_stride = bilateral_tile_width + 16;
constexpr std::int64_t row_stride = 4 * plane_stride;

/// Each row has a plane for each colour, and then one with all bits set for left-out pixels.
struct Tile {
    HWY_ALIGN std::uint32_t
        planes[(bilateral_tile_height + (2 * max_bilateral_radius)) * row_stride];
    HWY_ALIGN std::uint32_t means[3 * plane_stride];
};

HWY_INLINE Words plane(const std::uint32_t* pixels, int index) {
    return hn::LoadU(U32(), pixels + (index * plane_stride));
}

template <int Colors>
struct WideSum {
    WideSum(const std::uint32_t* pixel, const BilateralWeights& plan)
        : weights(plan), centre(pixel) {
        for (int c = 0; c < Colors; ++c) {
            wrapped[c] = hn::Zero(U32());
            real[c] = hn::Zero(F32());
        }
    }

    HWY_INLINE void add(const std::uint32_t* tap, int dx, int dy) {
        Words squares = hn::Zero(U32());
        for (int c = 0; c < Colors; ++c) {
            const Words gained =
                hn::Mul(hn::AbsDiff(plane(tap, c), plane(centre, c)), splat(weights.gain));
            const Words scaled =
                hn::Min(hn::Shr(gained, splat(weights.shift)), splat(max_scaled_difference));
            squares = hn::Add(squares, dot16(scaled, scaled));
        }
        const Words t =
            hn::Add(hn::ShiftRight<12>(squares), splat(weights.space[dx] + weights.space[dy]));
        const Words weight = falloff(hn::Or(t, plane(tap, 3)));
        total = hn::Add(total, weight);
        for (int c = 0; c < Colors; ++c) {
            wrapped[c] = hn::MulAdd(weight, plane(tap, c), wrapped[c]);
            real[c] = hn::MulAdd(to_real(weight), to_real(plane(tap, c)), real[c]);
        }
    }

    [[nodiscard]] HWY_INLINE Words mean(int c) const {
        return rounded_quotient(wrapped[c], real[c], total);
    }

    const BilateralWeights& weights;
    const std::uint32_t* centre;
    Words total = hn::Zero(U32());  // On NEON, {} leaves a vector unset.
    Words wrapped[Colors];
    Reals real[Colors];
};

template <int Colors>
struct RealSum {
    RealSum(const std::uint32_t* pixel, const BilateralWeights& plan)
        : weights(plan), centre(pixel) {
        for (Reals& sum : sums) {
            sum = hn::Zero(F32());
        }
    }

    /// 2^-t for t from 0 to 100, by the Taylor series about the nearest whole t.
    static HWY_INLINE Reals exp2_negative(Reals t) {
        const auto whole = hn::NearestInt(t);
        const Reals x =
            hn::Mul(hn::Sub(hn::ConvertTo(F32(), whole), t), hn::Set(F32(), 0.69314718F));
        Reals series = hn::Set(F32(), 1.0F / 120);
        for (const float coefficient : {1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
            series = hn::MulAdd(series, x, hn::Set(F32(), coefficient));
        }
        return hn::BitCast(F32(), hn::Sub(hn::BitCast(I32(), series), hn::ShiftLeft<23>(whole)));
    }

    HWY_INLINE void add(const std::uint32_t* tap, int dx, int dy) {
        const F32 d;
        Reals t = hn::Set(d, static_cast<float>((dx * dx) + (dy * dy)) * weights.real_space);
        Reals differences[Colors];
        for (int c = 0; c < Colors; ++c) {
            differences[c] =
                hn::Sub(hn::BitCast(d, plane(tap, c)), hn::BitCast(d, plane(centre, c)));
            const Reals scaled = hn::Mul(differences[c], hn::Set(d, weights.real_gain));
            t = hn::MulAdd(scaled, scaled, t);
        }
        // A left-out pixel's bits make t a NaN, which is not less than anything.
        const auto counts = hn::Lt(hn::Or(t, hn::BitCast(d, plane(tap, 3))), hn::Set(d, 100));
        const Reals weight = exp2_negative(t);
        total = hn::MaskedAddOr(total, counts, total, weight);
        for (int c = 0; c < Colors; ++c) {
            sums[c] = hn::IfThenElse(counts, hn::MulAdd(weight, differences[c], sums[c]), sums[c]);
        }
    }

    [[nodiscard]] HWY_INLINE Words mean(int c) const {
        return hn::BitCast(U32(),
                           hn::Add(hn::BitCast(F32(), plane(centre, c)), hn::Div(sums[c], total)));
    }

    const BilateralWeights& weights;
    const std::uint32_t* centre;
    Reals total = hn::Zero(F32());
    Reals sums[Colors];
};

/// The means of `count` windows, the first of them about `centres`.
template <template <int> class Sum, int Colors>
void filter_row(const std::uint32_t* centres, std::int64_t count, const BilateralWeights& weights,
                std::uint32_t* HWY_RESTRICT means) {
    const int radius = weights.radius;
    for (std::int64_t x = 0; x < count; x += lanes) {
        Sum<Colors> sum(centres + x, weights);
        for (int dy = -radius; dy <= radius; ++dy) {
            const std::uint32_t* const taps = centres + x + (dy * row_stride);
            sum.add(taps, 0, std::abs(dy));
            for (int dx = 1; dx <= radius; ++dx) {
                sum.add(taps - dx, dx, std::abs(dy));
                sum.add(taps + dx, dx, std::abs(dy));
            }
        }
        for (int c = 0; c < Colors; ++c) {
            hn::Store(sum.mean(c), U32(), means + (c * plane_stride) + x);
        }
    }
}

/// Moves pixels between an image and planes. T is u8, u16, or u32 for the bits of floats.
template <class T, int Colors, bool HasAlpha>
struct Format {
    static constexpr int colors = Colors;
    static constexpr int channels = Colors + (HasAlpha ? 1 : 0);

    static HWY_INLINE bool is_left_out(const T* pixel) {
        bool left_out = HasAlpha && static_cast<std::int32_t>(pixel[channels - 1]) <= 0;
        for (int c = 0; sizeof(T) == 4 && c < colors; ++c) {
            left_out |= (pixel[c] & 0x7f800000U) == 0x7f800000U;
        }
        return left_out;
    }

    static void spread(const void* samples, std::int64_t count,
                       std::uint32_t* HWY_RESTRICT planes) {
        for (std::int64_t x = 0; x < count; ++x) {
            const T* const pixel = static_cast<const T*>(samples) + (x * channels);
            const std::uint32_t left_out = is_left_out(pixel) ? ~0U : 0;
            for (int c = 0; c < colors; ++c) {
                planes[(c * plane_stride) + x] = pixel[c] & ~left_out;
            }
            planes[(3 * plane_stride) + x] = left_out;
        }
    }

    static void gather(const std::uint32_t* means, const void* samples, std::int64_t count,
                       void* HWY_RESTRICT result) {
        for (std::int64_t x = 0; x < count; ++x) {
            const T* const pixel = static_cast<const T*>(samples) + (x * channels);
            const bool keep = is_left_out(pixel);
            for (int c = 0; c < channels; ++c) {
                const auto mean = static_cast<T>(means[(c % colors * plane_stride) + x]);
                static_cast<T*>(result)[(x * channels) + c] = keep || c >= colors ? pixel[c] : mean;
            }
        }
    }
};

struct Movers {
    decltype(&Format<std::uint8_t, 1, false>::spread) spread;
    decltype(&Format<std::uint8_t, 1, false>::gather) gather;
};

template <class T, int Colors>
Movers movers_with(bool alpha) {
    return alpha ? Movers{Format<T, Colors, true>::spread, Format<T, Colors, true>::gather}
                 : Movers{Format<T, Colors, false>::spread, Format<T, Colors, false>::gather};
}

template <class T>
Movers movers_of(Channels channels) {
    return (channels.is_rgb() ? movers_with<T, 3> : movers_with<T, 1>)(channels.has_alpha());
}

template <int Colors>
auto row_filter(BilateralArithmetic arithmetic) {
    return arithmetic == BilateralArithmetic::wide ? filter_row<WideSum, Colors>
                                                   : filter_row<RealSum, Colors>;
}

void leave_out(std::uint32_t* planes, std::int64_t count) {
    for (int index = 0; index < 4; ++index) {
        std::fill_n(planes + (index * plane_stride), count, index < 3 ? 0 : ~0U);
    }
}

void bilateral_tiles(const Raster& raster, const RasterView& result,
                     const BilateralWeights& weights, std::int64_t first, std::int64_t last) {
    const RasterView source = host_view(raster);
    const Channels channels = raster.channels;
    const Movers move = source.dtype == DType::u8    ? movers_of<std::uint8_t>(channels)
                        : source.dtype == DType::u16 ? movers_of<std::uint16_t>(channels)
                                                     : movers_of<std::uint32_t>(channels);
    const auto filter =
        channels.is_rgb() ? row_filter<3>(weights.arithmetic) : row_filter<1>(weights.arithmetic);
    const std::int64_t radius = weights.radius;
    const std::int64_t pixel_bytes = source.channels * size_of(source.dtype);
    const std::int64_t across = ceil_div(source.width, bilateral_tile_width);
    const auto tile = std::make_unique<Tile>();

    for (std::int64_t index = first; index < last; ++index) {
        const std::int64_t left = index % across * bilateral_tile_width;
        const std::int64_t top = index / across * bilateral_tile_height;
        const std::int64_t width = std::min(bilateral_tile_width, source.width - left);
        const std::int64_t height = std::min(bilateral_tile_height, source.height - top);
        const std::int64_t begin = std::max<std::int64_t>(0, left - radius);
        const std::int64_t inside = std::min(source.width, left + width + radius) - begin;
        const std::int64_t before = begin - (left - radius);

        for (std::int64_t line = 0; line < height + (2 * radius); ++line) {
            std::uint32_t* const planes = tile->planes + (line * row_stride);
            const std::int64_t y = top + line - radius;
            if (y < 0 || y >= source.height) {
                leave_out(planes, plane_stride);
                continue;
            }
            leave_out(planes, before);
            move.spread(row<const std::byte>(source, y) + (begin * pixel_bytes), inside,
                        planes + before);
            fill_gaps(raster, y, begin, inside, planes + (3 * plane_stride) + before, ~0U);
            leave_out(planes + before + inside, width + (2 * radius) - before - inside);
        }
        for (std::int64_t line = 0; line < height; ++line) {
            filter(tile->planes + ((line + radius) * row_stride) + radius, width, weights,
                   tile->means);
            move.gather(tile->means,
                        row<const std::byte>(source, top + line) + (left * pixel_bytes), width,
                        row<std::byte>(result, top + line) + (left * pixel_bytes));
        }
    }
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(bilateral_tiles);

Raster bilateral_cpu(const Raster& source, const BilateralWeights& weights) {
    Raster result = empty_like(source);
    const RasterView from = host_view(source);
    const RasterView to = host_view(result);
    const bool narrow = weights.arithmetic == BilateralArithmetic::narrow;
    const std::int64_t tiles =
        ceil_div(from.width, narrow ? narrow_tile_width : bilateral_tile_width) *
        ceil_div(from.height, narrow ? narrow_tile_height : bilateral_tile_height);
    const auto filter_tiles =
        narrow ? bilateral_narrow_tiles : HWY_DYNAMIC_POINTER(bilateral_tiles);
    cpu::parallel_for(source.device(), tiles, 1, [&](std::int64_t first, std::int64_t last) {
        filter_tiles(source, to, weights, first, last);
    });
    return result;
}

}  // namespace windrow::detail
#endif
