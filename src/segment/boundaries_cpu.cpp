// Moves the boundaries between labels: see boundaries.hpp. boundaries.wgsl is its twin.
//
// A thread takes its rows through all the passes while they are in the cache. It holds them in 16
// bits if the labels fit, with the even columns apart from the odd ones, so that the pixels of a
// turn and each of their neighbours are whole vectors. The few pixels that are free to move are
// then packed together, and weighed.
#include <hwy/aligned_allocator.h>

#include <bit>
#include <limits>
#include <span>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "segment/boundaries.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/boundaries_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "segment/centers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {
namespace {

/// The most labels in a vector.
constexpr std::int64_t label_lanes = 2 * max_lanes;

/// The rows of labels that a thread is working on. Whatever lies outside the map is 0.
template <class Label>
class LabelRows {
public:
    LabelRows(const PixelMap& colors, std::int64_t rows)
        : width_(colors.width),
          height_(colors.height),
          colors_(host_data<std::int32_t>(colors.words)),
          pitch_(round_up(ceil_div(width_, 2), label_lanes) + label_lanes),
          row_mask_(std::bit_ceil(as_u32(rows)) - 1),
          labels_(label_lanes + (2 * pitch_ * (row_mask_ + 1))) {}

    /// The even or the odd columns of a row.
    Label* columns(std::int64_t y, std::int64_t parity) {
        return labels_.data() + label_lanes + (((2 * (y & row_mask_)) + parity) * pitch_);
    }

    void read(const PixelMap& map, std::int64_t y) {
        Label* const even = columns(y, 0);
        Label* const odd = columns(y, 1);
        if (y < 0 || y >= height_) {
            std::fill_n(even, 2 * pitch_, 0);
            return;
        }
        const Ints d;
        const std::int64_t lanes = hn::Lanes(d);
        const std::int64_t width = width_;
        const bool is_coarse = map.frame_pixels() != width * height_;
        const auto* const row =
            host_data<std::int32_t>(map.words) + ((is_coarse ? y / 2 : y) * map.width);
        const std::int32_t* const words = is_coarse ? colors_ + (y * width) : row;
        // Past the end, a colour is masked and a label is 0.
        const IntVector outside = hn::Set(d, is_coarse ? -1 : 0);
        for (std::int64_t x = 0; x < width; x += 2 * lanes) {
            IntVector left = outside, right = outside;
            if (HWY_LIKELY(x + (2 * lanes) <= width)) {
                left = hn::LoadU(d, words + x);
                right = hn::LoadU(d, words + x + lanes);
            } else {
                left = hn::LoadNOr(outside, d, words + x, width - x);
                if (x + lanes < width) {
                    right = hn::LoadNOr(outside, d, words + x + lanes, width - x - lanes);
                }
            }
            IntVector evens = hn::ConcatEven(d, right, left);
            IntVector odds = hn::ConcatOdd(d, right, left);
            if (is_coarse) {
                const IntVector coarse = hn::LoadU(d, row + (x / 2));
                evens = hn::AndNot(hn::BroadcastSignBit(evens), coarse);
                odds = hn::AndNot(hn::BroadcastSignBit(odds), coarse);
            }
            store_narrow(evens, even + (x / 2));
            store_narrow(odds, odd + (x / 2));
        }
    }

    void write(const PixelMap& map, std::int64_t y) {
        const Ints d;
        const std::int64_t lanes = hn::Lanes(d);
        const std::int64_t width = width_;
        const Label* const even = columns(y, 0);
        const Label* const odd = columns(y, 1);
        auto* const row = host_data<std::int32_t>(map.words) + (y * width);
        for (std::int64_t x = 0; x < width; x += 2 * lanes) {
            const IntVector evens = load_wide(even + (x / 2));
            const IntVector odds = load_wide(odd + (x / 2));
            store_up_to(hn::InterleaveWholeLower(d, evens, odds), d, row + x, width - x);
            if (x + lanes < width) {
                store_up_to(hn::InterleaveWholeUpper(d, evens, odds), d, row + x + lanes,
                            width - x - lanes);
            }
        }
    }

    static HWY_INLINE IntVector load_wide(const Label* from) {
        const auto labels = hn::LoadU(hn::Rebind<Label, Ints>(), from);
        if constexpr (sizeof(Label) == 2) {
            return hn::PromoteTo(Ints(), labels);
        } else {
            return hn::BitCast(Ints(), labels);
        }
    }

private:
    static HWY_INLINE void store_narrow(IntVector labels, Label* to) {
        const hn::Rebind<Label, Ints> d;
        if constexpr (sizeof(Label) == 2) {
            hn::StoreU(hn::DemoteTo(d, labels), d, to);
        } else {
            hn::StoreU(hn::BitCast(d, labels), d, to);
        }
    }

    std::int64_t width_;
    std::int64_t height_;
    const std::int32_t* colors_;
    std::int64_t pitch_;
    std::int64_t row_mask_;
    hwy::AlignedVector<Label> labels_;
};

/// For each set of the lanes in 16 bytes, the bytes that pack them to the front. Compress() would
/// look this up again for each of the vectors that share a mask.
template <class Label>
alignas(16) constexpr auto packing_orders = [] {
    std::array<std::array<std::uint8_t, 16>, 1 << (16 / sizeof(Label))> orders{};
    for (std::size_t set = 0; set < orders.size(); ++set) {
        for (std::size_t byte = 0, packed = 0; byte < 16; ++byte) {
            if (((set >> (byte / sizeof(Label))) & 1) != 0) {
                orders[set][packed++] = byte;
            }
        }
    }
    return orders;
}();

/// Adds 1 in the lanes of a mask, which is a vector with -1 there unless it has its own registers.
template <class V, class Mask>
HWY_INLINE V count_in(V counts, Mask mask) {
    const hn::DFromV<V> d;
    if constexpr (sizeof(Mask) < sizeof(V)) {
        return hn::MaskedAddOr(counts, mask, counts, hn::Set(d, 1));
    } else {
        return hn::Sub(counts, hn::VecFromMask(d, mask));
    }
}

template <class Label>
class RowMover {
public:
    RowMover(const BoundaryParams& params, int passes, const PixelMap& colors, const Array& centers)
        : params_(params),
          stages_(2 * std::int64_t{passes}),
          colors_(host_data<std::int32_t>(colors.words)),
          centers_(host_data<Center>(centers)),
          rows_(colors, stages_ + 2) {}

    /// Makes the rows from `top` to `end`, which are even. A stage is a pass over the even rows or
    /// over the odd ones, and follows a row behind the stage before it. Each stage needs one more
    /// row of that one on both sides, so threads repeat a few rows and never wait for each other.
    void move(const PixelMap& labels, const PixelMap& moved, std::int64_t top, std::int64_t end) {
        const std::int64_t height = params_.height;
        const std::int64_t start = top + 2 - stages_;
        rows_.read(labels, start - 1);
        for (std::int64_t front = start; front < end + stages_; front += 2) {
            rows_.read(labels, front);
            rows_.read(labels, front + 1);
            for (std::int64_t stage = 0; stage < stages_ && 2 * stage <= front - start; ++stage) {
                if (const std::int64_t y = front - stage; y >= 0 && y < height) {
                    const bool reversed = (params_.reversed + (stage / 2)) % 2 != 0;
                    take_turn(y, 0, reversed);
                    take_turn(y, 1, reversed);
                }
            }
            for (const std::int64_t y : {front - stages_ + 1, front - stages_ + 2}) {
                if (y >= top && y < std::min(end, height)) {
                    rows_.write(moved, y);
                }
            }
        }
    }

private:
    /// How many pixels of a turn are looked at before those that are free are weighed.
    static constexpr std::int64_t stretch = 512;
    /// A pixel's tag is its place in the stretch, above what it gains in edge costs plus an offset.
    static constexpr int place_shift = 6;
    static constexpr int gain_offset = 32;

    using Labels = hn::CappedTag<Label, 64 / sizeof(Label)>;
    using Vector = hn::Vec<Labels>;
    using Packed = std::array<Label, stretch + label_lanes>;
    using Lanes = std::array<Label, hn::MaxLanes(Labels())>;

    struct alignas(sizeof(Lanes)) Found {
        Lanes owns;
        Lanes rivals;
        Lanes tags;
        std::uint64_t free;  ///< A bit for each lane.
    };

    /// Clockwise from above, with each corner after its side.
    using Ring = std::array<const Label*, 8>;

    void take_turn(std::int64_t y, std::int64_t parity, bool reversed) {
        // Reversing the order of the rivals is turning the neighbourhood round.
        const std::int64_t down = reversed ? -1 : 1;
        const auto west = [&](std::int64_t row) {
            return rows_.columns(row, 1 - parity) + parity - (reversed ? 0 : 1);
        };
        const Ring ring{rows_.columns(y - down, parity),
                        west(y - down) + down,
                        west(y) + down,
                        west(y + down) + down,
                        rows_.columns(y + down, parity),
                        west(y + down),
                        west(y),
                        west(y - down)};
        Label* const own = rows_.columns(y, parity);
        const std::int64_t pixels = (params_.width + 1 - parity) / 2;
        for (std::int64_t first = 0; first < pixels; first += stretch) {
            const std::int64_t vectors =
                find_rivals(own, ring, first, std::min(first + stretch, pixels));
            weigh(pack(vectors), own + first, (2 * first) + parity, y);
        }
    }

    /// Notes the vectors in which a pixel has a rival, and returns their number.
    HWY_INLINE std::int64_t find_rivals(const Label* owns, const Ring ring, std::int64_t first,
                                        std::int64_t end) {
        const Labels d;
        const Vector zero = hn::Zero(d);
        const std::int64_t lanes = hn::Lanes(d);
        Vector next_places =
            hn::Add(hn::ShiftLeft<place_shift>(hn::Iota(d, 0)), hn::Set(d, gain_offset));
        std::int64_t count = 0;
        for (std::int64_t i = first; i < end; i += lanes) {
            const Vector places = next_places;
            next_places = hn::Add(places, hn::Set(d, lanes << place_shift));
            const auto at = [&](int place) HWY_ATTR { return hn::LoadU(d, ring[place] + i); };
            const Vector own = hn::Load(d, owns + i);
            const auto is_own = [&](int place) HWY_ATTR { return hn::Eq(at(place), own); };

            Vector rival = hn::IfThenZeroElse(is_own(0), at(0));
            HWY_UNROLL(3)
            for (const int side : {6, 2, 4}) {
                const auto takes = hn::AndNot(is_own(side), hn::Eq(rival, zero));
                rival = hn::Or(rival, hn::IfThenElseZero(takes, at(side)));
            }
            if (hn::AllTrue(d, hn::Eq(rival, zero))) {
                continue;
            }

            Vector own_sides = zero, own_corners = zero, rival_sides = zero, rival_corners = zero;
            Vector links = zero;
            HWY_UNROLL(4)
            for (int side = 0; side < 8; side += 2) {
                own_sides = count_in(own_sides, is_own(side));
                own_corners = count_in(own_corners, is_own(side + 1));
                rival_sides = count_in(rival_sides, hn::Eq(at(side), rival));
                rival_corners = count_in(rival_corners, hn::Eq(at(side + 1), rival));
                links = count_in(links, hn::And(hn::And(is_own(side), is_own(side + 1)),
                                                is_own((side + 2) % 8)));
            }
            // The label stays connected if its pixels on the sides form one arc.
            const auto free = hn::AndNot(hn::Or(hn::Eq(own, zero), hn::Eq(rival, zero)),
                                         hn::Eq(hn::Sub(own_sides, links), hn::Set(d, 1)));
            const Vector corners = hn::Sub(rival_corners, own_corners);
            const Vector all = hn::Add(hn::Sub(rival_sides, own_sides), corners);
            const Vector tags = hn::Add(hn::Sub(hn::ShiftLeft<2>(all), corners), places);
            Found& found = found_[count++];
            hn::Store(own, d, found.owns.data());
            hn::Store(rival, d, found.rivals.data());
            hn::Store(tags, d, found.tags.data());
            found.free = hn::BitsFromMask(d, free);
        }
        return count;
    }

    /// Packs the pixels that are free to move, and returns their number. As a part of the loop
    /// above, this would make a chain too long for a processor to overlap with the next.
    HWY_INLINE std::int64_t pack(std::int64_t vectors) {
        const Labels d;
        const hn::Full128<Label> block;
        constexpr std::size_t block_lanes = 16 / sizeof(Label);
        std::int64_t count = 0;
        for (const Found& found : std::span(found_.data(), vectors)) {
            const std::uint64_t free = found.free;
            HWY_UNROLL(4)
            for (std::size_t i = 0; i < hn::Lanes(d); i += block_lanes) {
                const std::size_t set = (free >> i) & ((1U << block_lanes) - 1);
                const auto order = hn::BitCast(block, hn::Load(hn::Full128<std::uint8_t>(),
                                                               packing_orders<Label>[set].data()));
                const auto append = [&](const Lanes& from, Packed& to) HWY_ATTR {
                    hn::StoreU(hn::TableLookupBytes(hn::Load(block, from.data() + i), order), block,
                               to.data() + count);
                };
                append(found.owns, owns_);
                append(found.rivals, rivals_);
                append(found.tags, tags_);
                count += hwy::PopCount(set);
            }
        }
        // The last vector is filled up with a harmless pixel.
        hn::StoreU(hn::Set(d, 1), d, owns_.data() + count);
        hn::StoreU(hn::Set(d, 1), d, rivals_.data() + count);
        hn::StoreU(hn::Zero(d), d, tags_.data() + count);
        return count;
    }

    /// Moves the packed pixels that cost less with their rivals. Place 0 is at `labels`, and x.
    HWY_INLINE void weigh(std::int64_t count, Label* labels, std::int64_t x, std::int64_t y) {
        const Ints d;
        const hn::Repartition<std::int16_t, Ints> halves;
        const BoundaryParams params = params_;
        const Center* const centers = centers_;
        const std::int32_t* const colors = colors_ + (y * params.width) + x;
        // Both ends of an offset are in the middle of a pixel.
        const auto middle = [&](std::int64_t pixel) HWY_ATTR {
            return hn::Set(d, as_i32((16 * pixel) + 8 - (8 << params.scale)));
        };
        const auto scaled = [&](IntVector pixel, IntVector center, std::int32_t gain) HWY_ATTR {
            const IntVector offset = hn::Sub(pixel, hn::ShiftLeftSame(center, params.scale));
            return hn::Mul(hn::Clamp(offset, hn::Set(d, -params.reach), hn::Set(d, params.reach)),
                           hn::Set(d, gain));
        };
        for (std::int64_t first = 0; first < count; first += 64) {
            const std::int64_t end = std::min(first + 64, count);
            std::uint64_t moving = 0;
            for (std::int64_t i = first; i < end; i += hn::Lanes(d)) {
                const IntVector tags = LabelRows<Label>::load_wide(tags_.data() + i);
                const IntVector columns = hn::ShiftLeft<1>(hn::ShiftRight<place_shift>(tags));
                const IntVector pixels = hn::GatherIndex(d, colors, columns);
                const IntVector xs = hn::Add(hn::ShiftLeft<4>(columns), middle(x));
                const auto cost = [&](const Label* owners) HWY_ATTR {
                    IntVector color, center_x, center_y, spread;
                    load_centers([&](std::size_t lane) { return centers + owners[lane] - 1; },
                                 color, center_x, center_y, spread);
                    const IntVector across =
                        hn::ShiftRight<gain_shift>(scaled(xs, center_x, params.gain));
                    const IntVector down =
                        scaled(middle(y), center_y, params.gain << (16 - gain_shift));
                    const IntVector steps = hn::BitCast(
                        d, hn::OddEven(hn::BitCast(halves, down), hn::BitCast(halves, across)));
                    return hn::MulAdd(color_distances(pixels, color), weights_of(spread),
                                      hn::Add(biases_of(spread), dot_pairs(steps, steps)));
                };
                const IntVector gained = hn::Sub(hn::And(tags, hn::Set(d, (1 << place_shift) - 1)),
                                                 hn::Set(d, gain_offset));
                const auto cheaper =
                    hn::Lt(hn::Sub(cost(rivals_.data() + i), cost(owns_.data() + i)),
                           hn::Mul(gained, hn::Set(d, params.edge_cost)));
                moving |= hn::BitsFromMask(d, cheaper) << (i - first);
            }
            for (moving &= ~std::uint64_t{0} >> (first + 64 - end); moving != 0;
                 moving &= moving - 1) {
                const std::int64_t i = first + std::countr_zero(moving);
                labels[tags_[i] >> place_shift] = rivals_[i];
            }
        }
    }

    const BoundaryParams params_;
    const std::int64_t stages_;
    const std::int32_t* const colors_;
    const Center* const centers_;
    LabelRows<Label> rows_;
    std::array<Found, stretch / hn::MaxLanes(Labels())> found_;
    alignas(64) Packed owns_;
    alignas(64) Packed rivals_;
    alignas(64) Packed tags_;
};

}  // namespace

void move_boundaries(const BoundaryParams& params, int passes, const PixelMap& colors,
                     const Array& centers, const PixelMap& labels, const PixelMap& moved) {
    // Few shares, since each repeats some rows, but none so long that an interrupt has to wait.
    const Device device = centers.device();
    const std::int64_t pairs = ceil_div(params.height, 2);
    const std::int64_t share =
        std::max(std::clamp<std::int64_t>(ceil_div(pairs, 2 * cpu::thread_count(device)), 4, 256),
                 ceil_div(1024, params.width));
    cpu::parallel_for(device, pairs, share, [&](std::int64_t first, std::int64_t end) HWY_ATTR {
        if (params.labels <= std::numeric_limits<std::uint16_t>::max()) {
            RowMover<std::uint16_t>(params, passes, colors, centers)
                .move(labels, moved, 2 * first, 2 * end);
        } else {
            RowMover<std::uint32_t>(params, passes, colors, centers)
                .move(labels, moved, 2 * first, 2 * end);
        }
    });
}

}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::segment {

HWY_EXPORT(move_boundaries);

void move_boundaries_cpu(const BoundaryParams& params, int passes, const PixelMap& colors,
                         const Array& centers, const PixelMap& labels, const PixelMap& moved) {
    HWY_DYNAMIC_DISPATCH(move_boundaries)(params, passes, colors, centers, labels, moved);
}

}  // namespace windrow::detail::segment
#endif
