// The twin of bilateral_narrow.wgsl. Two pixels give each other the same weight, so each weight is
// computed once, by the pixel that comes first, and kept until the other has used it. Weights and
// samples of taps side by side share a lane, so that one product serves two taps.

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/rasters.hpp"
#include "filters/filters.hpp"
#include "primitives/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/bilateral_narrow_cpu.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "filters/bilateral_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace bilateral_lanes;

// A line holds a row of a tile, with its halo and room for the vectors that run over.
constexpr std::int64_t margin = 32;
constexpr std::int64_t line_words = narrow_tile_width + (2 * margin) + 16;

// A pixel is a word of signed bytes: three colours, and one that is far from 0 if it is left out.
constexpr std::uint32_t sign_bits = 0x00808080;
constexpr std::uint32_t far_difference = 127;
constexpr std::uint32_t left_out = far_difference << 24;

using I8 = hn::ScalableTag<std::int8_t>;
using U8 = hn::ScalableTag<std::uint8_t>;

/// How often far_difference² must count to make a weight zero.
std::uint32_t far_multiple(const BilateralWeights& weights) {
    return ceil_div(weights.zero_term, weights.gain * far_difference * far_difference);
}

/// |Δcolour|² * gain, where far_multiple() is 1. Differences can then stop there, and stay bytes.
class NearColorTerm {
public:
    explicit NearColorTerm(const BilateralWeights& weights)
        : gains_(splat(weights.gain * 0x10001)) {}

    HWY_INLINE Words operator()(Words a, Words b) const {
        const auto apart = hn::Abs(hn::SaturatedSub(hn::BitCast(I8(), a), hn::BitCast(I8(), b)));
        const auto capped = hn::Min(hn::BitCast(U8(), apart), hn::Set(U8(), far_difference));
        const auto squares = hn::SatWidenMulPairwiseAdd(I16(), capped, hn::BitCast(I8(), capped));
        return dot16(hn::BitCast(U32(), squares), gains_);
    }

private:
    Words gains_;
};

/// The same for any sigma, in 16 bits.
class ColorTerm {
public:
    explicit ColorTerm(const BilateralWeights& weights)
        : gain_(splat(weights.gain)), odd_multiples_(splat(1 | (far_multiple(weights) << 16))) {}

    HWY_INLINE Words operator()(Words a, Words b) const {
        const hn::ScalableTag<std::uint16_t> u16;
        const auto apart =
            hn::BitCast(u16, hn::AbsDiff(hn::BitCast(I8(), a), hn::BitCast(I8(), b)));
        const Words even = hn::BitCast(U32(), hn::And(apart, hn::Set(u16, 0xff)));
        const auto odd = hn::ShiftRight<8>(apart);
        const auto scaled = hn::Mul(odd, hn::BitCast(u16, odd_multiples_));
        const Words odd_squares = dot16(hn::BitCast(U32(), odd), hn::BitCast(U32(), scaled));
        return hn::Mul(hn::Add(dot16(even, even), odd_squares), gain_);
    }

private:
    Words gain_;
    Words odd_multiples_;
};

const std::int16_t* halves(const std::uint32_t* words) {
    return reinterpret_cast<const std::int16_t*>(words);
}

/// The lines of the last few rows. Each new row takes the line of the oldest.
class RecentRows {
public:
    RecentRows(std::int64_t rows, std::int64_t row_words) : words_(rows * row_words) {
        for (std::int64_t index = 0; index < rows; ++index) {
            rows_.push_back(words_.data() + (index * row_words) + margin);
        }
    }

    std::uint32_t* add() {
        std::uint32_t* const line = rows_.front();
        std::shift_left(rows_.begin(), rows_.end(), 1);
        return rows_.back() = line;
    }

    /// 0 is the newest.
    [[nodiscard]] const std::uint32_t* ago(int rows) const { return rows_.rbegin()[rows]; }

private:
    hwy::AlignedVector<std::uint32_t> words_;
    std::vector<std::uint32_t*> rows_;
};

/// The taps at (dx, dy) and (dx + 1, dy), which come after their centre. At a row's end the second
/// is past the window, and has no weight.
struct TapPair {
    int dx;
    int dy;
    RecentRows weights{dy + 1, line_words};
};

/// The weighted sums of one vector of windows. Each colour's samples are a line apart.
template <int Colors>
class WindowSum {
public:
    HWY_INLINE WindowSum(Words own_weight, const std::uint32_t* centres) : total_(own_weight) {
        for (int c = 0; c < Colors; ++c) {
            sums_[c] = dot16(own_weight, hn::Load(U32(), centres + (c * line_words)));
        }
    }

    HWY_INLINE void add(const std::int16_t* weights, const std::uint32_t* samples) {
        const Words two = hn::BitCast(U32(), hn::LoadU(I16(), weights));
        total_ = hn::Add(total_, dot16(two, splat(0x10001)));
        for (int c = 0; c < Colors; ++c) {
            sums_[c] = hn::Add(sums_[c], dot16(two, hn::LoadU(U32(), samples + (c * line_words))));
        }
    }

    /// A byte for each colour.
    [[nodiscard]] HWY_INLINE Words means() const {
        Words bytes = hn::Zero(U32());
        for (int c = 0; c < Colors; ++c) {
            const Words mean = rounded_quotient(sums_[c], to_real(sums_[c]), total_);
            bytes = hn::Or(bytes, hn::ShiftLeftSame(mean, 8 * c));
        }
        return bytes;
    }

private:
    Words total_;
    Words sums_[Colors];
};

template <int Colors, bool HasAlpha>
class NarrowFilter {
public:
    NarrowFilter(const Raster& source, const RasterView& result, const BilateralWeights& weights)
        : raster_(source),
          source_(host_view(source)),
          result_(result),
          weights_(weights),
          radius_(weights.radius),
          rows_((2 * radius_) + 1, (1 + colors) * line_words) {
        for (int dy = 0; dy <= radius_; ++dy) {
            for (int dx = dy == 0 ? 1 : -radius_; dx <= radius_; dx += 2) {
                pairs_.push_back({dx, dy});
            }
        }
    }

    void filter_tile(std::int64_t left, std::int64_t top) {
        const bool is_near = far_multiple(weights_) == 1;
        left_ = left;
        width_ = std::min(narrow_tile_width, source_.width - left);
        const std::int64_t bottom = std::min(source_.height, top + narrow_tile_height);
        for (std::int64_t y = top - (2 * radius_); y < bottom; ++y) {
            load_row(y + radius_);
            if (y >= top - radius_) {
                is_near ? weigh_row<NearColorTerm>(top - y) : weigh_row<ColorTerm>(top - y);
            }
            if (y >= top) {
                average_row(y);
            }
        }
    }

private:
    static constexpr int colors = Colors;
    static constexpr int channels = Colors + (HasAlpha ? 1 : 0);
    using Sum = WindowSum<colors>;

    /// Where a row of centres finds the weights and the samples of a pair of taps.
    struct Side {
        const std::int16_t* weights;
        const std::uint32_t* samples;
    };

    /// The pixels of the row that is dy below the centres. They are followed by a line for each
    /// colour, in which a lane holds the samples at x and x + 1.
    [[nodiscard]] const std::uint32_t* pixels(int dy) const { return rows_.ago(radius_ - dy); }

    static HWY_INLINE bool is_transparent(const std::uint8_t* pixel) {
        return HasAlpha && pixel[channels - 1] == 0;
    }

    void load_row(std::int64_t y) {
        std::uint32_t* HWY_RESTRICT const words = rows_.add();
        std::fill(words - margin, words + width_ + margin, left_out);
        if (y >= 0 && y < source_.height) {
            const std::uint8_t* const samples =
                row<const std::uint8_t>(source_, y) + (left_ * channels);
            const std::int64_t end = std::min(width_ + radius_, source_.width - left_);
            const std::int64_t begin = -std::min<std::int64_t>(radius_, left_);
            for (std::int64_t x = begin; x < end; ++x) {
                const std::uint8_t* const pixel = samples + (x * channels);
                const std::uint32_t color =
                    colors == 1 ? pixel[0]
                                : pixel[0] | (pixel[colors / 2] << 8) | (pixel[colors - 1] << 16);
                words[x] = is_transparent(pixel) ? left_out : color ^ sign_bits;
            }
            fill_gaps(raster_, y, left_ + begin, end - begin, words + begin, left_out);
        }
        for (std::int64_t x = -round_up(radius_ + 1, lanes); x < width_ + radius_; x += lanes) {
            const Words first = hn::Xor(hn::Load(U32(), words + x), splat(sign_bits));
            const Words second = hn::Xor(hn::LoadU(U32(), words + x + 1), splat(sign_bits));
            for (int c = 0; c < colors; ++c) {
                const Words both =
                    hn::Or(hn::And(hn::ShiftRightSame(first, 8 * c), splat(0xff)),
                           hn::And(hn::ShiftLeftSame(second, 16 - (8 * c)), splat(0xff0000)));
                hn::Store(both, U32(), words + ((1 + c) * line_words) + x);
            }
        }
    }

    /// The weights from the centres to the taps after them, but for taps above the tile.
    template <class Term>
    void weigh_row(std::int64_t least_dy) {
        const Term color_term(weights_);
        const Words shift = splat(weights_.shift);
        const std::uint32_t* const centres = pixels(0);
        for (auto& [dx, dy, recent] : pairs_) {
            if (dy < least_dy) {
                continue;
            }
            const std::uint32_t* const taps = pixels(dy) + dx;
            std::uint32_t* HWY_RESTRICT const kept = recent.add();
            const auto weight = [&](std::int64_t x, int step, Words space) HWY_ATTR {
                const Words color =
                    color_term(hn::LoadU(U32(), centres + x), hn::LoadU(U32(), taps + x + step));
                return falloff(hn::Shr(hn::Add(color, space), shift));
            };
            // Centres in the halo count too, if a tap of theirs is in the tile.
            const std::int64_t begin = std::min(0, -dx - 1);
            const std::int64_t end = width_ + std::max(0, -dx);
            const Words first = splat(weights_.space[dy] + weights_.space[std::abs(dx)]);
            if (dx == radius_) {
                for (std::int64_t x = begin; x < end; x += lanes) {
                    hn::StoreU(weight(x, 0, first), U32(), kept + x);
                }
                continue;
            }
            const Words second = splat(weights_.space[dy] + weights_.space[std::abs(dx + 1)]);
            for (std::int64_t x = begin; x < end; x += lanes) {
                hn::StoreU(hn::Or(weight(x, 0, first), hn::ShiftLeft<16>(weight(x, 1, second))),
                           U32(), kept + x);
            }
        }
    }

    /// If GCC inlines this, the filter takes a tenth longer with AVX2.
    HWY_NOINLINE void average_row(std::int64_t y) {
        sides_.clear();
        for (const auto& [dx, dy, recent] : pairs_) {
            sides_.push_back({halves(recent.ago(0)), pixels(dy) + line_words + dx});
            // Half a lane back are the second weight of one centre and the first of the next: the
            // two that they gave this pixel.
            sides_.push_back({halves(recent.ago(dy) - dx) - 1, pixels(-dy) + line_words - dx - 1});
        }
        const Words own_weight = falloff(splat((2 * weights_.space[0]) >> weights_.shift));
        const std::uint32_t* const centres = pixels(0) + line_words;
        HWY_ALIGN std::uint32_t means[narrow_tile_width];
        for (std::int64_t x = 0; x < width_; x += 2 * lanes) {
            // Two vectors at a time, which halves the cost of walking the list.
            Sum left(own_weight, centres + x);
            Sum right(own_weight, centres + x + lanes);
            for (const Side& side : sides_) {
                const std::int16_t* const weights = side.weights + (2 * x);
                const std::uint32_t* const samples = side.samples + x;
                left.add(weights, samples);
                right.add(weights + (2 * lanes), samples + lanes);
            }
            hn::Store(left.means(), U32(), means + x);
            hn::Store(right.means(), U32(), means + x + lanes);
        }
        store_row(y, means);
    }

    void store_row(std::int64_t y, const std::uint32_t* means) const {
        const std::uint8_t* const samples =
            row<const std::uint8_t>(source_, y) + (left_ * channels);
        std::uint8_t* HWY_RESTRICT const out = row<std::uint8_t>(result_, y) + (left_ * channels);
        for (std::int64_t x = 0, width = width_; x < width; ++x) {
            const std::uint8_t* const pixel = samples + (x * channels);
            for (int c = 0; c < channels; ++c) {
                const auto mean = static_cast<std::uint8_t>(means[x] >> (8 * c));
                out[(x * channels) + c] = c >= colors || is_transparent(pixel) ? pixel[c] : mean;
            }
        }
    }

    const Raster& raster_;
    RasterView source_;
    RasterView result_;
    const BilateralWeights& weights_;
    int radius_;
    RecentRows rows_;
    std::int64_t left_ = 0;
    std::int64_t width_ = 0;
    std::vector<TapPair> pairs_;
    std::vector<Side> sides_;
};

template <int Colors, bool HasAlpha>
void filter_tiles(const Raster& source, const RasterView& result, const BilateralWeights& weights,
                  std::int64_t first, std::int64_t last) {
    NarrowFilter<Colors, HasAlpha> filter(source, result, weights);
    const std::int64_t across = ceil_div(source.extent.width, narrow_tile_width);
    for (std::int64_t tile = first; tile < last; ++tile) {
        filter.filter_tile(tile % across * narrow_tile_width, tile / across * narrow_tile_height);
    }
}

void narrow_tiles(const Raster& source, const RasterView& result, const BilateralWeights& weights,
                  std::int64_t first, std::int64_t last) {
    constexpr std::array grey{filter_tiles<1, false>, filter_tiles<1, true>};
    constexpr std::array rgb{filter_tiles<3, false>, filter_tiles<3, true>};
    const Channels channels = source.channels;
    (channels.is_rgb() ? rgb : grey)[channels.has_alpha() ? 1 : 0](source, result, weights, first,
                                                                   last);
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(narrow_tiles);

void bilateral_narrow_tiles(const Raster& source, const RasterView& result,
                            const BilateralWeights& weights, std::int64_t first,
                            std::int64_t last) {
    HWY_DYNAMIC_DISPATCH(narrow_tiles)(source, result, weights, first, last);
}

}  // namespace windrow::detail
#endif
