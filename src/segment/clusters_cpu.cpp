// SLIC's passes over pixels: see clusters.hpp. clusters.wgsl has the same stages in the
// same order. Where a thread there takes a column of a slab, a lane does here.
#include <hwy/cache_control.h>

#include <atomic>
#include <bit>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/row_shares.hpp"
#include "segment/clusters.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/clusters_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "segment/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {
namespace {

/// A tile is the part of a slab that lies in one cell, up to this many vectors across. That is few
/// enough pixels for several sums to share a lane.
constexpr std::int64_t tile_strips = 4;
/// In pixels. A tile reads more rows at once than a processor follows by itself.
constexpr std::int64_t prefetch_distance = 64;

// Finding the pixels.

std::int64_t first_counted_row(std::int64_t y, std::int64_t row_step) {
    return y + ((row_step + (row_step / 2) - (y % row_step)) % row_step);
}

struct Slab {
    std::int64_t cell_row;
    std::int64_t y;
    std::int64_t rows;  ///< That count. The last slab of a cell may have none.
};

Slab slab_of(const ClusterParams& params, std::int64_t index) {
    const std::int64_t row = index / params.slabs;
    const std::int64_t y = first_counted_row(cell_start(row, params.pitch_y), params.row_step) +
                           (index % params.slabs * slab_rows * params.row_step);
    const std::int64_t end_y =
        std::min<std::int64_t>(cell_start(row + 1, params.pitch_y), params.height);
    return {row, y, y < end_y ? std::min(slab_rows, ceil_div(end_y - y, params.row_step)) : 0};
}

cpu::RowShares slab_shares(const ClusterParams& params, const PixelMap& colors) {
    return {colors.words.device(), std::int64_t{params.rows} * params.slabs,
            colors.frame_pixels() / params.row_step};
}

struct Tile {
    std::int64_t cell;
    std::int64_t x;
    std::int64_t y;
    std::int64_t end_x;
    std::int64_t rows;
};

/// Up to a vector of colours. Lanes past `count` are masked.
HWY_INLINE IntVector load_colors(const std::int32_t* at, std::int64_t count) {
    const Ints d;
    hwy::Prefetch(at + prefetch_distance);
    return count >= static_cast<std::int64_t>(hn::Lanes(d))
               ? hn::LoadU(d, at)
               : hn::LoadNOr(hn::Set(d, static_cast<std::int32_t>(masked_pixel)), d, at, count);
}

// Choosing a centre.

/// Where a choice's cell lies among the 3x3, by the table of columns or of rows.
constexpr std::int64_t place_of(std::int32_t table, std::int32_t choice) {
    return (table >> (2 * choice)) & 3;
}

HWY_INLINE IntVector place_of(std::int32_t table, IntVector choices) {
    const Ints d;
    return hn::And(hn::Shr(hn::Set(d, table), hn::Add(choices, choices)), hn::Set(d, 3));
}

/// Finds the nearest centres of a cell's pixels.
class Cell {
public:
    Cell(const ClusterParams& params, const Center* centers, std::int64_t column, std::int64_t row)
        : gain_(params.gain),
          left_(cell_start(column, params.pitch_x)),
          top_(cell_start(row, params.pitch_y)) {
        const auto scaled = [&](std::int64_t offset) {
            const std::int64_t side = params.cell_side;
            return static_cast<std::int32_t>((std::clamp(offset, -2 * side, 3 * side) * gain_) >>
                                             gain_shift);
        };
        for (std::int32_t choice = 0; choice < 9; ++choice) {
            const std::uint64_t x = column + place_of(choice_columns, choice) - 1;
            const std::uint64_t y = row + place_of(choice_rows, choice) - 1;
            if (x >= params.columns || y >= params.rows) {
                continue;
            }
            const Center& center = centers[(y * params.columns) + x];
            if (center.spread == 0) {
                continue;
            }
            Candidate& candidate = candidates_[count_++];
            candidate.x = scaled(center.x - (16 * left_));
            // A multiple of 8, so that its terms leave the low four bits of a cost alone.
            const std::int32_t center_y = (scaled(center.y - (16 * top_)) + 4) & -8;
            const auto [first, second, third] = unpack_color(center.color);
            // Of the square of a difference, -512 pixel · centre, in factors that fit 16 bits.
            candidate.outer = ((-16 * first) & 0xffff) | ((-16 * third) << 16);
            candidate.inner = ((-16 * second) & 0xffff) | (-center_y << 16);
            candidate.fixed_cost = (center_y * center_y) + choice +
                                   as_i32(color_distance(center.color, 0) * plain_weight);
        }
    }

    /// Prepares for a vector of columns from x.
    HWY_INLINE void set_columns(std::int64_t x) {
        const Ints d;
        const IntVector positions =
            hn::ShiftRight<gain_shift>(hn::Mul(hn::Iota(d, x - left_), hn::Set(d, 16 * gain_)));
        for (std::size_t i = 0; i < count_; ++i) {
            const IntVector dx = hn::Sub(positions, hn::Set(d, candidates_[i].x));
            hn::Store(hn::Add(hn::And(hn::Mul(dx, dx), hn::Set(d, -16)),
                              hn::Set(d, candidates_[i].fixed_cost)),
                      d, column_costs_[i].data());
        }
    }

    /// Replaces the colours of four rows with their least costs. A choice rides in the low four
    /// bits of its cost, so a minimum finds it. Terms that are the same for every centre are left
    /// out.
    HWY_INLINE void choose(std::int64_t y, std::int64_t row_step, IntVector& a, IntVector& b,
                           IntVector& c, IntVector& e) const {
        const Ints d;
        constexpr int shift = 5;
        const auto outer_of = [](IntVector colors)
                                  HWY_ATTR { return hn::ShiftLeft<shift>(outer_channels(colors)); };
        const auto inner_of = [&](IntVector colors, int row) HWY_ATTR {
            const std::int64_t position =
                (16 * (y + (row * row_step) - top_) * gain_) >> gain_shift;
            return hn::Or(hn::ShiftLeft<shift>(second_channel(colors)),
                          hn::Set(d, static_cast<std::int32_t>(position << 17)));
        };
        const IntVector outer_a = outer_of(a), inner_a = inner_of(a, 0);
        const IntVector outer_b = outer_of(b), inner_b = inner_of(b, 1);
        const IntVector outer_c = outer_of(c), inner_c = inner_of(c, 2);
        const IntVector outer_e = outer_of(e), inner_e = inner_of(e, 3);
        a = b = c = e = hn::Set(d, 0x7ffffff0);
        for (std::size_t i = 0; i < count_; ++i) {
            a = hn::Min(a, cost(i, outer_a, inner_a));
            b = hn::Min(b, cost(i, outer_b, inner_b));
            c = hn::Min(c, cost(i, outer_c, inner_c));
            e = hn::Min(e, cost(i, outer_e, inner_e));
        }
    }

private:
    /// Pixels and centres are two pairs: the first and third channels, and the second and y.
    struct Candidate {
        std::int32_t outer;
        std::int32_t inner;
        std::int32_t x;
        std::int32_t fixed_cost;
    };

    [[nodiscard]] HWY_INLINE IntVector cost(std::size_t i, IntVector outer, IntVector inner) const {
        const Ints d;
        const Candidate& candidate = candidates_[i];
        const IntVector column_cost = hn::Load(d, column_costs_[i].data());
        return hn::Add(dot_pairs(outer, hn::Set(d, candidate.outer)),
                       hn::Add(dot_pairs(inner, hn::Set(d, candidate.inner)), column_cost));
    }

    alignas(64) std::array<std::array<std::int32_t, max_lanes>, 9> column_costs_;
    std::array<Candidate, 9> candidates_;
    std::size_t count_ = 0;
    std::int32_t gain_;
    std::int64_t left_;
    std::int64_t top_;
};

/// Calls sink.take(tile, strip, row, colours, choices) for each vector of the rows that count, and
/// sink.finish(tile) after each tile.
template <class Sink>
HWY_INLINE void visit_slabs(const ClusterParams& params, const std::int32_t* colors,
                            const Center* centers, std::int64_t first, std::int64_t end,
                            Sink& sink) {
    const Ints d;
    const std::int64_t lanes = hn::Lanes(d);
    const std::int64_t step = params.row_step;
    const std::int64_t stride = step * params.width;
    const IntVector masked = hn::Set(d, static_cast<std::int32_t>(masked_pixel));
    for (std::int64_t index = first; index < end; ++index) {
        const Slab slab = slab_of(params, index);
        if (slab.rows == 0) {
            continue;
        }
        Tile tile{.y = slab.y, .rows = slab.rows};
        for (std::int64_t column = 0; column < params.columns; ++column) {
            Cell cell(params, centers, column, slab.cell_row);
            tile.cell = (slab.cell_row * params.columns) + column;
            const std::int64_t end_x =
                std::min<std::int64_t>(cell_start(column + 1, params.pitch_x), params.width);
            for (tile.x = tile.end_x; tile.x < end_x; tile.x = tile.end_x) {
                tile.end_x = std::min(end_x, tile.x + (tile_strips * lanes));
                for (std::int64_t strip = 0, x = tile.x; x < tile.end_x; ++strip, x += lanes) {
                    cell.set_columns(x);
                    const auto load = [&](std::int64_t row) HWY_ATTR {
                        const std::int64_t at = (tile.y * params.width) + (row * stride) + x;
                        return row < tile.rows ? load_colors(colors + at, end_x - x) : masked;
                    };
                    const auto give = [&](std::int64_t row, IntVector pixels,
                                          IntVector costs) HWY_ATTR {
                        const IntVector marked = hn::Or(costs, hn::BroadcastSignBit(pixels));
                        sink.take(tile, strip, row, pixels, hn::And(marked, hn::Set(d, no_choice)));
                    };
                    for (std::int64_t row = 0; row < tile.rows; row += 4) {
                        const IntVector p0 = load(row), p1 = load(row + 1);
                        const IntVector p2 = load(row + 2), p3 = load(row + 3);
                        IntVector c0 = p0, c1 = p1, c2 = p2, c3 = p3;
                        cell.choose(tile.y + (row * step), step, c0, c1, c2, c3);
                        give(row, p0, c0);
                        give(row + 1, p1, c1);
                        give(row + 2, p2, c2);
                        give(row + 3, p3, c3);
                    }
                }
                sink.finish(tile);
            }
        }
    }
}

// Writing labels.

struct LabelWriter {
    std::int32_t* labels;
    std::int64_t width;
    std::int32_t columns;

    HWY_INLINE void take(const Tile& tile, std::int64_t strip, std::int64_t row, IntVector pixels,
                         IntVector choices) const {
        if (row >= tile.rows) {
            return;
        }
        const Ints d;
        const IntVector label =
            hn::MulAdd(place_of(choice_rows, choices), hn::Set(d, columns),
                       hn::Add(place_of(choice_columns, choices), hn::Set(d, tile.cell - columns)));
        const std::int64_t x = tile.x + (strip * hn::Lanes(d));
        store_up_to(hn::AndNot(hn::BroadcastSignBit(pixels), label), d,
                    labels + ((tile.y + row) * width) + x, tile.end_x - x);
    }

    void finish(const Tile&) const {}
};

void assign(const ClusterParams& params, const PixelMap& colors, const Array& centers,
            const PixelMap& labels) {
    const auto* const pixels = host_data<std::int32_t>(colors.words);
    slab_shares(params, colors)
        .each([&](std::int64_t, std::int64_t first, std::int64_t end) HWY_ATTR {
            LabelWriter writer{host_data<std::int32_t>(labels.words), params.width,
                               static_cast<std::int32_t>(params.columns)};
            visit_slabs(params, pixels, host_data<Center>(centers), first, end, writer);
        });
}

// Summing.

/// One thread's sums for the labels that it has met lately, so that few additions are atomic.
class SumCache {
public:
    SumCache(const ClusterParams& params, const Array& sums)
        : totals_(host_data<Sums>(sums)),
          slots_(std::bit_ceil(std::min(params.labels, 6 * params.columns))),
          slot_mask_(slots_.size() - 1) {}

    HWY_INLINE Sums& operator[](std::uint32_t index) {
        Slot& slot = slots_[index & slot_mask_];
        if (slot.index != index) {
            empty(slot);
            slot.index = index;
        }
        return slot.sums;
    }

    void flush() {
        for (Slot& slot : slots_) {
            empty(slot);
        }
    }

private:
    struct Slot {
        std::uint32_t index;
        Sums sums;
    };

    void empty(Slot& slot) {
        for (std::size_t i = 0; i < slot.sums.size(); ++i) {
            if (slot.sums[i] != 0) {
                std::atomic_ref(totals_[slot.index][i])
                    .fetch_add(std::exchange(slot.sums[i], 0), std::memory_order_relaxed);
            }
        }
    }

    Sums* totals_;
    std::vector<Slot> slots_;
    std::uint32_t slot_mask_;
};

class SlabSums {
public:
    SlabSums(const ClusterParams& params, const Array& sums)
        : cache_(params, sums), columns_(params.columns), row_step_(params.row_step) {}

    HWY_INLINE void take(const Tile&, std::int64_t strip, std::int64_t row, IntVector pixels,
                         IntVector choices) {
        const Ints d;
        std::int32_t* const entry = entries_.data() + size_;
        size_ += 3 * hn::Lanes(d);
        const auto place = static_cast<std::int32_t>((row << row_shift) | (strip << strip_shift) |
                                                     (1 << count_shift));
        hn::Store(choices, d, entry);
        hn::Store(pair(second_channel(pixels), third_channel(pixels)), d, entry + hn::Lanes(d));
        hn::Store(hn::Or(first_channel(pixels), hn::Set(d, place)), d, entry + (2 * hn::Lanes(d)));
    }

    HWY_INLINE void finish(const Tile& tile) {
        const Ints d;
        const std::size_t lanes = hn::Lanes(d);
        const std::int32_t* const end = entries_.data() + std::exchange(size_, 0);
        // Three choices at a time, to share the loads.
        for (std::int32_t first = 0; first < 9; first += 3) {
            IntVector chroma_a = hn::Zero(d), chroma_b = chroma_a, chroma_c = chroma_a;
            IntVector rest_a = chroma_a, rest_b = chroma_a, rest_c = chroma_a;
            for (const std::int32_t* entry = entries_.data(); entry < end; entry += 3 * lanes) {
                const auto add = [&](std::int32_t choice, IntVector& chroma,
                                     IntVector& rest) HWY_ATTR {
                    const auto chosen = hn::Eq(hn::Load(d, entry), hn::Set(d, choice));
                    chroma =
                        hn::Add(chroma, hn::IfThenElseZero(chosen, hn::Load(d, entry + lanes)));
                    rest =
                        hn::Add(rest, hn::IfThenElseZero(chosen, hn::Load(d, entry + (2 * lanes))));
                };
                add(first, chroma_a, rest_a);
                add(first + 1, chroma_b, rest_b);
                add(first + 2, chroma_c, rest_c);
            }
            add_lanes(tile, first, chroma_a, rest_a);
            add_lanes(tile, first + 1, chroma_b, rest_b);
            add_lanes(tile, first + 2, chroma_c, rest_c);
        }
    }

    void flush() { cache_.flush(); }

private:
    // A lane's sums of the first channel, the row, the strip and the count share one word.
    static constexpr int row_shift = 13;
    static constexpr int strip_shift = 20;
    static constexpr int count_shift = 26;

    HWY_INLINE void add_lanes(const Tile& tile, std::int32_t choice, IntVector signed_chroma,
                              IntVector signed_rest) {
        const hn::RebindToUnsigned<Ints> d;
        const auto chroma = hn::BitCast(d, signed_chroma);
        const auto rest = hn::BitCast(d, signed_rest);
        if (hn::AllTrue(d, hn::Eq(rest, hn::Zero(d)))) {
            return;
        }
        const auto field = [&](auto words, int low, int high) HWY_ATTR {
            return hn::ShiftRightSame(hn::ShiftLeftSame(words, 32 - high), 32 - high + low);
        };
        const auto total = [&](auto low, auto high, int shift) HWY_ATTR {
            const std::uint32_t sum = hn::ReduceSum(d, hn::Or(low, hn::ShiftLeftSame(high, shift)));
            return std::array<std::uint64_t, 2>{sum & ((1U << shift) - 1), sum >> shift};
        };
        const auto counts = hn::ShiftRight<count_shift>(rest);
        const auto xs =
            hn::MulAdd(counts, hn::Iota(d, 0),
                       hn::Mul(field(rest, strip_shift, count_shift), hn::Set(d, hn::Lanes(d))));
        const auto [first, x] = total(field(rest, 0, row_shift), xs, 17);
        const auto [second, row] =
            total(field(chroma, 0, 16), field(rest, row_shift, strip_shift), 19);
        const auto [third, count] = total(hn::ShiftRight<16>(chroma), counts, 19);
        Sums& sums = cache_[tile.cell + ((place_of(choice_rows, choice) - 1) * columns_) +
                            place_of(choice_columns, choice) - 1];
        sums[0] += count;
        sums[1] += first;
        sums[2] += second;
        sums[3] += third;
        sums[4] += x + (count * tile.x);
        sums[5] += (row * row_step_) + (count * tile.y);
    }

    /// For each vector of a tile: choices, the second and third channels, and the rest.
    HWY_ALIGN std::array<std::int32_t, 3 * tile_strips * slab_rows * max_lanes> entries_;
    std::size_t size_ = 0;
    SumCache cache_;
    std::int64_t columns_;
    std::int64_t row_step_;
};

void assign_and_sum(const ClusterParams& params, const PixelMap& colors, const Array& centers,
                    const Array& sums) {
    slab_shares(params, colors)
        .each([&](std::int64_t, std::int64_t first, std::int64_t end) HWY_ATTR {
            SlabSums summer(params, sums);
            visit_slabs(params, host_data<std::int32_t>(colors.words), host_data<Center>(centers),
                        first, end, summer);
            summer.flush();
        });
}

/// Sums a row a stretch at a time. Running totals make a run of one label cost one subtraction.
class RunSums {
public:
    /// So that a channel's total fits 16 bits, and the ends of runs one word.
    static constexpr std::int64_t stretch = 64;

    RunSums(const ClusterParams& params, const Array& sums)
        : cache_(params, sums), labels_(params.labels) {}

    HWY_INLINE void add(const std::int32_t* pixels, const std::int32_t* labels, std::int64_t x,
                        std::int64_t y, std::int64_t count) {
        const Ints d;
        const hn::RebindToUnsigned<Ints> words;
        for (std::int64_t i = 0; i < count; i += hn::Lanes(d)) {
            const IntVector colors = load_up_to(d, pixels + i, count - i);
            const IntVector owners =
                hn::AndNot(hn::BroadcastSignBit(colors), load_up_to(d, labels + i, count - i));
            hn::StoreU(hn::BitCast(words, owners), words, owners_.data() + i);
            hn::StoreInterleaved2(
                hn::BitCast(words, first_channel(colors)),
                hn::BitCast(words, pair(second_channel(colors), third_channel(colors))), words,
                totals_[i + 1].data());
        }
        std::array<std::uint32_t, 2> total{};
        for (std::int64_t i = 1; i <= count; ++i) {
            totals_[i] = total = {total[0] + totals_[i][0], total[1] + totals_[i][1]};
        }
        owners_[count] = ~owners_[count - 1];
        std::int64_t begin = 0;
        for (std::uint64_t ends = differing_bits(owners_.data(), owners_.data() + 1, count);
             ends != 0; ends &= ends - 1) {
            const std::int64_t end = std::countr_zero(ends) + 1;
            if (owners_[begin] != 0) {
                add_run(begin, end, x, y);
            }
            begin = end;
        }
    }

    void flush() { cache_.flush(); }

private:
    HWY_INLINE void add_run(std::int64_t begin, std::int64_t end, std::int64_t x, std::int64_t y) {
        const std::uint32_t index = std::min(owners_[begin], labels_) - 1;
        const std::int64_t count = end - begin;
        const std::int64_t first = totals_[end][0] - totals_[begin][0];
        const std::uint32_t chroma = totals_[end][1] - totals_[begin][1];
        const std::int64_t second = chroma & 0xffff;
        const std::int64_t third = chroma >> 16;
        Sums& sums = cache_[index];
        sums[0] += count;
        sums[1] += first;
        sums[2] += second;
        sums[3] += third;
        sums[4] += count * ((2 * x) + begin + end - 1) / 2;
        sums[5] += count * y;
    }

    SumCache cache_;
    std::uint32_t labels_;
    std::array<std::uint32_t, stretch + 1> owners_{};
    /// Before each pixel: of the first channel, and of the other two.
    std::array<std::array<std::uint32_t, 2>, stretch + 1> totals_{};
};

void sum_labels(const ClusterParams& params, const PixelMap& colors, const PixelMap& labels,
                const Array& sums) {
    const std::int64_t width = params.width;
    const cpu::RowShares shares(sums.device(), params.height,
                                colors.frame_pixels() / params.row_step);
    shares.each([&](std::int64_t, std::int64_t top, std::int64_t end) HWY_ATTR {
        RunSums summer(params, sums);
        for (std::int64_t y = first_counted_row(top, params.row_step); y < end;
             y += params.row_step) {
            const auto* const pixels = host_data<std::int32_t>(colors.words) + (y * width);
            const auto* const owners = host_data<std::int32_t>(labels.words) + (y * width);
            for (std::int64_t x = 0; x < width; x += RunSums::stretch) {
                summer.add(pixels + x, owners + x, x, y, std::min(RunSums::stretch, width - x));
            }
        }
        summer.flush();
    });
}

}  // namespace
}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::segment {

HWY_EXPORT(assign);
HWY_EXPORT(assign_and_sum);
HWY_EXPORT(sum_labels);

void assign_cpu(const ClusterParams& params, const PixelMap& colors, const Array& centers,
                const PixelMap& labels) {
    HWY_DYNAMIC_DISPATCH(assign)(params, colors, centers, labels);
}

void assign_and_sum_cpu(const ClusterParams& params, const PixelMap& colors, const Array& centers,
                        const Array& sums) {
    HWY_DYNAMIC_DISPATCH(assign_and_sum)(params, colors, centers, sums);
}

void sum_labels_cpu(const ClusterParams& params, const PixelMap& colors, const PixelMap& labels,
                    const Array& sums) {
    HWY_DYNAMIC_DISPATCH(sum_labels)(params, colors, labels, sums);
}

}  // namespace windrow::detail::segment
#endif
