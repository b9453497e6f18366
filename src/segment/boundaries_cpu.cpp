// Moves the boundaries between labels: see boundaries.hpp. boundaries.wgsl is its twin. Few pixels
// lie on a boundary, so those of a row are first copied together, and then weighed as vectors.
#include <bit>
#include <cstring>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/row_shares.hpp"
#include "segment/boundaries.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/boundaries_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "segment/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {
namespace {

class RowMover {
public:
    RowMover(const BoundaryParams& params, const PixelMap& colors, const Array& centers,
             const PixelMap& labels)
        : params_(params),
          width_(params.width),
          colors_(host_data<std::uint32_t>(colors.words)),
          centers_(host_data<Center>(centers)),
          labels_(host_data<std::uint32_t>(labels.words)),
          outside_(width_),
          marks_(ceil_div(width_, 64) + 1) {}

    /// Gives a turn to the even pixels of a row, and then to the odd ones.
    void move(std::int64_t y) {
        y_ = y;
        row_ = labels_ + (y * width_);
        above_ = y == 0 ? outside_.data() : row_ - width_;
        below_ = y + 1 == params_.height ? outside_.data() : row_ + width_;
        mark_boundaries();
        take_turn(0x5555555555555555);
        take_turn(0xaaaaaaaaaaaaaaaa);
    }

private:
    /// How many pixels are weighed together. The last word of marks may add 32 more.
    static constexpr std::size_t batch = 128;
    static constexpr std::size_t room = batch + 32 + max_lanes;
    using Quads = std::array<std::array<std::int32_t, 4>, room>;
    using Words = std::array<std::int32_t, room>;

    void mark_boundaries() {
        std::uint64_t carry = 0;
        for (std::int64_t x = 0; x < width_; x += 64) {
            const std::uint64_t right = differing_bits(row_ + x, row_ + x + 1, width_ - x - 1);
            marks_[x / 64] = right | (right << 1) | carry |
                             differing_bits(row_ + x, above_ + x, width_ - x) |
                             differing_bits(row_ + x, below_ + x, width_ - x);
            carry = right >> 63;
        }
    }

    void take_turn(std::uint64_t parity) {
        std::size_t count = 0;
        for (std::int64_t x = 0, width = width_; x < width; x += 64) {
            for (std::uint64_t bits = marks_[x / 64] & parity; bits != 0; bits &= bits - 1) {
                xs_[count++] = x + std::countr_zero(bits);
            }
            if (count >= batch || x + 64 >= width) {
                copy_neighborhoods(count);
                weigh(find_rivals(count));
                count = 0;
            }
        }
    }

    /// Three labels from each row. The fourth place in the middle one takes the pixel's colour.
    void copy_neighborhoods(std::size_t count) {
        const std::uint32_t* const above = above_;
        const std::uint32_t* const row = row_;
        const std::uint32_t* const below = below_;
        const std::uint32_t* const colors = colors_ + (y_ * width_);
        const std::int64_t width = width_;
        for (std::size_t i = 0; i < count; ++i) {
            const std::int64_t x = xs_[i];
            if (HWY_LIKELY(x > 0 && x + 2 < width)) {
                std::memcpy(&aboves_[i], above + x - 1, 16);
                std::memcpy(&levels_[i], row + x - 1, 16);
                std::memcpy(&belows_[i], below + x - 1, 16);
            } else {
                for (std::int64_t j = 0, at = x - 1; j < 3; ++j, ++at) {
                    const bool inside = at >= 0 && at < width;
                    aboves_[i][j] = inside ? above[at] : 0;
                    levels_[i][j] = inside ? row[at] : 0;
                    belows_[i][j] = inside ? below[at] : 0;
                }
            }
            levels_[i][3] = colors[x];
        }
    }

    /// Keeps the pixels that have a rival and are free to move, and returns their number.
    std::size_t find_rivals(std::size_t count) {
        const Ints d;
        std::size_t kept = 0;
        for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
            IntVector north_west, north, north_east, west, own, east, color;
            IntVector south_west, south, south_east, unused;
            hn::LoadInterleaved4(d, aboves_[i].data(), north_west, north, north_east, unused);
            hn::LoadInterleaved4(d, levels_[i].data(), west, own, east, color);
            hn::LoadInterleaved4(d, belows_[i].data(), south_west, south, south_east, unused);

            // All ones, which is -1, where true.
            const auto is = [&](IntVector a, IntVector b)
                                HWY_ATTR { return hn::VecFromMask(d, hn::Eq(a, b)); };
            IntVector rival = hn::Zero(d);
            const auto consider = [&](IntVector side) HWY_ATTR {
                rival =
                    hn::Or(rival, hn::And(is(rival, hn::Zero(d)), hn::AndNot(is(side, own), side)));
            };
            const bool reversed = params_.reversed != 0;
            consider(reversed ? south : north);
            consider(reversed ? east : west);
            consider(reversed ? west : east);
            consider(reversed ? north : south);

            // The label stays connected if its pixels on the sides form one arc.
            IntVector arc_ends = hn::Zero(d);
            IntVector sides = hn::Zero(d);
            IntVector corners = hn::Zero(d);
            const auto go_round = [&](IntVector side, IntVector corner, IntVector next) HWY_ATTR {
                const IntVector continues = hn::And(is(corner, own), is(next, own));
                arc_ends = hn::Sub(arc_ends, hn::AndNot(continues, is(side, own)));
                sides = hn::Add(sides, hn::Sub(is(side, own), is(side, rival)));
                corners = hn::Add(corners, hn::Sub(is(corner, own), is(corner, rival)));
            };
            go_round(north, north_east, east);
            go_round(east, south_east, south);
            go_round(south, south_west, west);
            go_round(west, north_west, north);
            const IntVector gained = hn::Sub(hn::ShiftLeft<2>(hn::Add(sides, corners)), corners);

            const auto free =
                hn::And(hn::And(hn::FirstN(d, count - i), hn::Eq(arc_ends, hn::Set(d, 1))),
                        hn::Gt(hn::Min(own, rival), hn::Zero(d)));
            const auto keep = [&](IntVector values, Words& words) HWY_ATTR {
                hn::StoreU(hn::Compress(values, free), d, words.data() + kept);
            };
            keep(hn::LoadU(d, xs_.data() + i), free_xs_);
            keep(own, owns_);
            keep(rival, rivals_);
            keep(color, pixel_colors_);
            keep(gained, gains_);
            kept += hn::CountTrue(d, free);
        }
        return kept;
    }

    [[nodiscard]] HWY_INLINE IntVector cost(const Quads& centers, std::size_t i) const {
        const Ints d;
        IntVector color, x, y, spread;
        hn::LoadInterleaved4(d, centers[i].data(), color, x, y, spread);
        const auto position_cost = [&](IntVector pixel, IntVector center) HWY_ATTR {
            const IntVector half = hn::Set(d, 8);
            const IntVector offset =
                hn::Sub(hn::Add(hn::ShiftLeft<4>(pixel), half),
                        hn::ShiftLeftSame(hn::Add(center, half), params_.scale));
            const IntVector near =
                hn::Clamp(offset, hn::Set(d, -params_.reach), hn::Set(d, params_.reach));
            const IntVector scaled =
                hn::ShiftRight<gain_shift>(hn::Mul(near, hn::Set(d, params_.gain)));
            return hn::Mul(scaled, scaled);
        };
        const IntVector color_cost =
            hn::MulAdd(color_distances(hn::LoadU(d, pixel_colors_.data() + i), color),
                       hn::And(spread, hn::Set(d, weight_mask)),
                       hn::ShiftLeft<4>(hn::ShiftRight<weight_bits>(spread)));
        return hn::Add(color_cost, hn::Add(position_cost(hn::LoadU(d, free_xs_.data() + i), x),
                                           position_cost(hn::Set(d, y_), y)));
    }

    void weigh(std::size_t count) {
        const Ints d;
        const Center* const centers = centers_;
        for (std::size_t i = 0; i < count; ++i) {
            std::memcpy(&aboves_[i], centers + owns_[i] - 1, sizeof(Center));
            std::memcpy(&belows_[i], centers + rivals_[i] - 1, sizeof(Center));
        }
        std::size_t moves = 0;
        for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
            const IntVector saved =
                hn::Mul(hn::LoadU(d, gains_.data() + i), hn::Set(d, params_.edge_cost));
            const auto cheaper = hn::Lt(hn::Sub(cost(belows_, i), cost(aboves_, i)), saved);
            const auto moving = hn::And(cheaper, hn::FirstN(d, count - i));
            hn::StoreU(hn::Compress(hn::Iota(d, i), moving), d, xs_.data() + moves);
            moves += hn::CountTrue(d, moving);
        }
        for (std::size_t i = 0; i < moves; ++i) {
            const std::int64_t x = free_xs_[xs_[i]];
            row_[x] = rivals_[xs_[i]];
            // The pixels beside an even one are yet to have their turn, and now lie on a boundary.
            for (const std::int64_t side :
                 {std::max<std::int64_t>(x - 1, 0), std::min(x + 1, width_ - 1)}) {
                marks_[side / 64] |= std::uint64_t{1} << (side % 64);
            }
        }
    }

    const BoundaryParams params_;
    const std::int64_t width_;
    const std::uint32_t* const colors_;
    const Center* const centers_;
    std::uint32_t* const labels_;
    const std::vector<std::uint32_t> outside_;
    std::vector<std::uint64_t> marks_;  ///< A bit for each pixel of the row that may have a rival.

    std::int64_t y_ = 0;
    const std::uint32_t* above_ = nullptr;
    std::uint32_t* row_ = nullptr;
    const std::uint32_t* below_ = nullptr;

    Words xs_{};
    Quads aboves_{};
    Quads levels_{};
    Quads belows_{};
    Words free_xs_{};
    Words owns_{};
    Words rivals_{};
    Words pixel_colors_{};
    Words gains_{};
};

}  // namespace

void move_boundaries(const BoundaryParams& params, const PixelMap& colors, const Array& centers,
                     const PixelMap& labels) {
    // Even rows go first, and an odd row follows as soon as those on both sides are done, while
    // they are in the cache. A share's last row waits for the next share's first.
    const std::int64_t height = params.height;
    const cpu::RowShares shares(centers.device(), ceil_div(height, 2), colors.frame_pixels());
    shares.each([&](std::int64_t, std::int64_t first, std::int64_t end) HWY_ATTR {
        RowMover mover(params, colors, centers, labels);
        for (std::int64_t y = 2 * first; y < 2 * end; y += 2) {
            mover.move(y);
            if (y > 2 * first) {
                mover.move(y - 1);
            }
        }
    });
    shares.each([&](std::int64_t, std::int64_t, std::int64_t end) HWY_ATTR {
        if (2 * end <= height) {
            RowMover(params, colors, centers, labels).move((2 * end) - 1);
        }
    });
}

void enlarge(const PixelMap& coarse, const PixelMap& colors, const PixelMap& fine) {
    const std::int64_t width = fine.width;
    const cpu::RowShares shares(fine.words.device(), fine.height, fine.frame_pixels() / 4);
    shares.each([&](std::int64_t, std::int64_t top, std::int64_t end) HWY_ATTR {
        const Ints d;
        const std::int64_t lanes = hn::Lanes(d);
        for (std::int64_t y = top; y < end; ++y) {
            const auto* const from = host_data<std::int32_t>(coarse.words) + (y / 2 * coarse.width);
            const auto* const pixels = host_data<std::int32_t>(colors.words) + (y * width);
            auto* const to = host_data<std::int32_t>(fine.words) + (y * width);
            for (std::int64_t x = 0; x < width; x += lanes) {
                const IntVector labels = hn::LoadU(d, from + (x / 2));
                const IntVector masked = hn::BroadcastSignBit(hn::LoadU(d, pixels + x));
                store_up_to(hn::AndNot(masked, hn::InterleaveWholeLower(d, labels, labels)), d,
                            to + x, width - x);
            }
        }
    });
}

}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::segment {

HWY_EXPORT(move_boundaries);
HWY_EXPORT(enlarge);

void move_boundaries_cpu(const BoundaryParams& params, const PixelMap& colors, const Array& centers,
                         const PixelMap& labels) {
    HWY_DYNAMIC_DISPATCH(move_boundaries)(params, colors, centers, labels);
}

void enlarge_cpu(const PixelMap& coarse, const PixelMap& colors, const PixelMap& fine) {
    HWY_DYNAMIC_DISPATCH(enlarge)(coarse, colors, fine);
}

}  // namespace windrow::detail::segment
#endif
