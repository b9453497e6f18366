// The adaptive method's passes of clustering: see clusters.hpp. clusters.wgsl is the twin. Its
// cells are only a few pixels wide, so a vector spans several, and each lane has centres of its
// own.
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/row_shares.hpp"
#include "segment/clusters.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/adaptive_clusters_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "segment/centers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {
namespace {

// Choosing a centre.

/// Assigns the pixels of a row of cells at a time.
class CellRow {
public:
    explicit CellRow(const ClusterParams& params)
        : params_(params),
          pitch_(params.columns + 2 + max_lanes),
          neighbors_(3 * fields * pitch_),
          cells_(params.width + max_lanes),
          lefts_(cells_.size()) {
        std::int64_t cell = 0;
        for (std::int64_t x = 0; x < std::ssize(cells_); ++x) {
            cell += x < params.width && x == cell_start(cell + 1, params.pitch_x) ? 1 : 0;
            cells_[x] = as_i32(cell);
            lefts_[x] = as_i32(16 * cell_start(cell, params.pitch_x));
        }
    }

    void assign(std::int64_t row, const Center* centers, const std::int32_t* colors,
                std::int32_t* labels) {
        const Ints d;
        const std::int64_t width = params_.width;
        const std::int32_t gain = params_.gain;
        const std::int32_t columns = as_i32(params_.columns);
        const std::int64_t top = cell_start(row, params_.pitch_y);
        const std::int64_t end =
            std::min<std::int64_t>(cell_start(row + 1, params_.pitch_y), params_.height);
        for (std::int64_t i = 0; i < 3; ++i) {
            read_neighbors(centers, row + i - 1, top, field_of(i, 0));
        }
        for (std::int64_t x = 0; x < width; x += hn::Lanes(d)) {
            const std::array<Candidate, 9> candidates = candidates_from(x);
            const IntVector first_labels = hn::Add(hn::LoadU(d, cells_.data() + x),
                                                   hn::Set(d, as_i32(((row - 1) * columns) - 1)));
            for (std::int64_t y = top; y < end; ++y) {
                const IntVector pixels = load_up_to(d, colors + (y * width) + x, width - x);
                const IntVector outer = outer_channels(pixels);
                const IntVector inner = second_channel(pixels);
                const IntVector down =
                    hn::Set(d, as_i32(((16 * (y - top) * gain) >> gain_shift) << 17));
                IntVector least = hn::Set(d, unusable);
                HWY_UNROLL(9)
                for (const Candidate& candidate : candidates) {
                    const IntVector distance = hn::Add(squared_steps(outer, candidate.outer),
                                                       squared_steps(inner, candidate.inner));
                    const IntVector cost =
                        hn::Add(hn::And(hn::Mul(distance, candidate.weight), hn::Set(d, -16)),
                                hn::Add(dot_pairs(down, candidate.y), candidate.column_cost));
                    least = hn::Min(least, cost);
                }
                IntVector code = hn::And(least, hn::Set(d, 15));
                code = hn::IfThenElse(hn::Eq(code, hn::Zero(d)), hn::Set(d, code_of(1, 1)), code);
                const IntVector label =
                    hn::MulAdd(hn::ShiftRight<2>(code), hn::Set(d, columns),
                               hn::Add(hn::And(code, hn::Set(d, 3)), first_labels));
                store_up_to(hn::AndNot(hn::BroadcastSignBit(pixels), label), d,
                            labels + (y * width) + x, width - x);
            }
        }
    }

private:
    /// Terms that are the same for every centre are left out of a cost.
    struct Candidate {
        IntVector outer;
        IntVector inner;
        IntVector weight;
        IntVector y;  ///< Negated, in the upper half.
        IntVector column_cost;
    };

    enum Field : std::uint8_t {
        outer_field,
        inner_and_y,
        weight_field,
        x_field,
        fixed_cost,
        fields
    };

    static constexpr std::int32_t unusable = 0x7ffffff0;

    /// A centre's place among the 3x3 cells rides in the low four bits of its cost, so that a
    /// minimum finds it. There the pixel's own cell is 0, since it wins ties.
    static constexpr std::int32_t code_of(int column, int row) { return (4 * row) + column + 1; }

    /// Of one of three rows of centres, from an unused one on the left.
    std::int32_t* field_of(std::int64_t row, int field) {
        return neighbors_.data() + (((row * fields) + field) * pitch_);
    }

    /// From a cell's corner to a centre.
    [[nodiscard]] HWY_INLINE IntVector scaled(IntVector offset) const {
        const Ints d;
        const IntVector near = hn::Clamp(offset, hn::Set(d, -2 * params_.cell_side),
                                         hn::Set(d, 3 * params_.cell_side));
        return hn::ShiftRight<gain_shift>(hn::Mul(near, hn::Set(d, params_.gain)));
    }

    void read_neighbors(const Center* centers, std::int64_t row, std::int64_t top,
                        std::int32_t* to) const {
        const Ints d;
        const std::int64_t columns = params_.columns;
        const std::int64_t pitch = pitch_;
        if (row < 0 || row >= params_.rows) {
            std::fill_n(to, fields * pitch, 0);
            return;
        }
        for (std::int64_t column = 0; column < columns; column += hn::Lanes(d)) {
            const Center* const first = centers + (row * columns) + column;
            const std::size_t count = columns - column;
            IntVector color, x, y, spread;
            load_centers([&](std::size_t lane) { return first + std::min(lane, count - 1); }, color,
                         x, y, spread);
            // A multiple of 8, so that its terms leave the low four bits of a cost alone.
            y = scaled(hn::Sub(y, hn::Set(d, as_i32(16 * top))));
            y = hn::And(hn::Add(y, hn::Set(d, 4)), hn::Set(d, -8));
            const auto used = hn::And(hn::FirstN(d, count), hn::Ne(spread, hn::Zero(d)));
            const auto put = [&](Field field, IntVector values) HWY_ATTR {
                hn::StoreU(hn::IfThenElseZero(used, values), d, to + (field * pitch) + 1 + column);
            };
            put(outer_field, outer_channels(color));
            put(inner_and_y, pair(second_channel(color), hn::Neg(y)));
            put(weight_field, weights_of(spread));
            put(x_field, x);
            put(fixed_cost, hn::MulAdd(y, y, biases_of(spread)));
        }
    }

    /// For a vector of columns.
    HWY_INLINE std::array<Candidate, 9> candidates_from(std::int64_t x) {
        const Ints d;
        const std::int32_t cell = cells_[x];
        const auto spreading =
            hn::IndicesFromVec(d, hn::Sub(hn::LoadU(d, cells_.data() + x), hn::Set(d, cell)));
        const IntVector lefts = hn::LoadU(d, lefts_.data() + x);
        const IntVector positions = scaled(hn::Sub(hn::ShiftLeft<4>(hn::Iota(d, x)), lefts));
        std::array<Candidate, 9> candidates;
        HWY_UNROLL(9)
        for (int i = 0; i < 9; ++i) {
            const auto get = [&](Field field) HWY_ATTR {
                return hn::TableLookupLanes(hn::LoadU(d, field_of(i / 3, field) + cell + (i % 3)),
                                            spreading);
            };
            const IntVector weight = get(weight_field);
            const IntVector both = get(inner_and_y);
            const IntVector across = hn::Sub(positions, scaled(hn::Sub(get(x_field), lefts)));
            const IntVector cost =
                hn::Add(hn::And(hn::Mul(across, across), hn::Set(d, -16)),
                        hn::Or(get(fixed_cost), hn::Set(d, i == 4 ? 0 : code_of(i % 3, i / 3))));
            candidates[i] = {
                get(outer_field), hn::And(both, hn::Set(d, 0xffff)), weight, both,
                hn::IfThenElse(hn::Eq(weight, hn::Zero(d)), hn::Set(d, unusable), cost)};
        }
        return candidates;
    }

    const ClusterParams params_;
    const std::int64_t pitch_;
    std::vector<std::int32_t> neighbors_;  ///< All is 0 for a centre that is not in use.
    std::vector<std::int32_t> cells_;      ///< Of each column of pixels.
    std::vector<std::int32_t> lefts_;      ///< Of those cells, in sixteenths of a pixel.
};

void assign_adaptive(const ClusterParams& params, const PixelMap& colors, const Array& centers,
                     const PixelMap& labels) {
    const cpu::RowShares shares(centers.device(), params.rows, colors.frame_pixels());
    shares.each([&](std::int64_t, std::int64_t first, std::int64_t end) HWY_ATTR {
        CellRow cells(params);
        for (std::int64_t row = first; row < end; ++row) {
            cells.assign(row, host_data<Center>(centers), host_data<std::int32_t>(colors.words),
                         host_data<std::int32_t>(labels.words));
        }
    });
}

// Summing.

/// One thread's sums over a patch of pixels. Runs are too short here to repay finding them, so each
/// pixel is eight terms of 16 bits, which are added to its label's slot as one vector.
class PatchSums {
public:
    /// In a patch, so that positions fit 16 bits, and sums 32.
    static constexpr std::int64_t most_pixels = 1 << 16;

    PatchSums(const ClusterParams& params, const Array& centers, const Array& sums, bool shared)
        : centers_(host_data<Center>(centers)),
          totals_(host_data<Sums>(sums)),
          labels_(params.labels),
          shared_(shared),
          owners_(std::bit_ceil(std::min(labels_ + 1, std::max(6 * params.columns, 1024U)))),
          slots_(owners_.size()) {
        std::iota(owners_.begin(), owners_.end(), 0);
    }

    void add(const PixelMap& colors, const PixelMap& labels, std::int64_t left, std::int64_t top,
             std::int64_t width, std::int64_t height) {
        left_ = left;
        top_ = top;
        for (std::int64_t y = 0; y < height; ++y) {
            const std::int64_t start = ((top + y) * colors.width) + left;
            for (std::int64_t x = 0; x < width; x += stretch) {
                add_stretch(host_data<std::int32_t>(colors.words) + start + x,
                            host_data<std::int32_t>(labels.words) + start + x, x, y,
                            std::min(stretch, width - x));
            }
        }
        for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
            if (slots_[slot][0] != 0) {
                empty(slot);
            }
        }
    }

private:
    static constexpr std::int64_t stretch = 256;

    HWY_INLINE void add_stretch(const std::int32_t* colors, const std::int32_t* labels,
                                std::int64_t x, std::int64_t y, std::int64_t count) {
        const Ints d;
        alignas(64) std::array<std::int32_t, stretch> owners;
        alignas(64) std::array<std::uint16_t, 8 * stretch> terms;
        for (std::int64_t i = 0; i < count; i += hn::Lanes(d)) {
            const IntVector pixels = load_up_to(d, colors + i, count - i);
            const IntVector known =
                hn::Min(load_up_to(d, labels + i, count - i), hn::Set(d, as_i32(labels_)));
            hn::Store(hn::AndNot(hn::BroadcastSignBit(pixels), known), d, owners.data() + i);
            hn::StoreInterleaved4(pair(hn::Set(d, 1), second_channel(pixels)),
                                  outer_channels(pixels),
                                  pair(hn::Iota(d, x + i), hn::Set(d, as_i32(y))),
                                  color_distances(pixels, hn::Zero(d)), d,
                                  reinterpret_cast<std::int32_t*>(terms.data() + (8 * i)));
        }
        const hn::CappedTag<std::uint32_t, 8> wide;
        const hn::Rebind<std::uint16_t, decltype(wide)> narrow;
        const std::size_t slot_mask = slots_.size() - 1;
        std::int32_t* const slot_owners = owners_.data();
        Slot* const slots = slots_.data();
        HWY_UNROLL(4)
        for (std::int64_t i = 0; i < count; ++i) {
            const std::size_t slot = owners[i] & slot_mask;
            if (HWY_UNLIKELY(slot_owners[slot] != owners[i])) {
                empty(slot);
                slot_owners[slot] = owners[i];
            }
            for (std::size_t j = 0; j < 8; j += hn::Lanes(wide)) {
                const auto added = hn::PromoteTo(wide, hn::Load(narrow, &terms[(8 * i) + j]));
                hn::Store(hn::Add(hn::Load(wide, &slots[slot][j]), added), wide, &slots[slot][j]);
            }
        }
    }

    HWY_NOINLINE void empty(std::size_t slot) {
        const auto [count, second, first, third, x, y, low_squares, high_squares] =
            std::exchange(slots_[slot], {});
        if (owners_[slot] == 0 || count == 0) {
            return;
        }
        const std::int64_t index = owners_[slot] - 1;
        const std::int64_t n = count;
        const auto [a, b, c] = unpack_color(centers_[index].color);
        const std::int64_t distances =
            low_squares + (std::int64_t{high_squares} << 16) + (n * ((a * a) + (b * b) + (c * c))) -
            (2 *
             ((std::int64_t{first} * a) + (std::int64_t{second} * b) + (std::int64_t{third} * c)));
        const std::array<std::int64_t, 7> sums{
            n, first, second, third, x + (n * left_), y + (n * top_), distances};
        Sums& totals = totals_[index];
        HWY_UNROLL(7)
        for (std::size_t i = 0; i < sums.size(); ++i) {
            if (shared_) {
                std::atomic_ref(totals[i]).fetch_add(sums[i], std::memory_order_relaxed);
            } else {
                totals[i] += sums[i];
            }
        }
    }

    using Slot = std::array<std::uint32_t, 8>;

    const Center* centers_;
    Sums* totals_;
    std::uint32_t labels_;
    bool shared_;                       ///< Whether other threads add to the totals too.
    std::vector<std::int32_t> owners_;  ///< The label in each slot.
    hwy::AlignedVector<Slot> slots_;
    std::int64_t left_ = 0;
    std::int64_t top_ = 0;
};

void sum_adaptive(const ClusterParams& params, const PixelMap& colors, const PixelMap& labels,
                  const Array& centers, const Array& sums) {
    // A pixel is little work, and shared totals are dear.
    const cpu::RowShares shares(sums.device(), params.height, colors.frame_pixels() / 2);
    const bool shared = shares.count() > 1 && cpu::thread_count(sums.device()) > 1;
    const std::int64_t width = params.width;
    const std::int64_t columns = std::min(width, PatchSums::most_pixels);
    const std::int64_t rows = PatchSums::most_pixels / columns;
    shares.each([&](std::int64_t, std::int64_t top, std::int64_t end) HWY_ATTR {
        PatchSums summer(params, centers, sums, shared);
        for (std::int64_t y = top; y < end; y += rows) {
            for (std::int64_t x = 0; x < width; x += columns) {
                summer.add(colors, labels, x, y, std::min(columns, width - x),
                           std::min(rows, end - y));
            }
        }
    });
}

}  // namespace
}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::segment {

HWY_EXPORT(assign_adaptive);
HWY_EXPORT(sum_adaptive);

void assign_adaptive_cpu(const ClusterParams& params, const PixelMap& colors, const Array& centers,
                         const PixelMap& labels) {
    HWY_DYNAMIC_DISPATCH(assign_adaptive)(params, colors, centers, labels);
}

PixelMap cell_labels_cpu(const ClusterParams& params, const PixelMap& colors) {
    PixelMap labels = colors.empty_like();
    auto* const first_row = host_data<std::uint32_t>(labels.words);
    const std::int64_t width = params.width;
    for (std::int64_t x = 0; x < width; ++x) {
        first_row[x] = 1 + cell_at(x, params.pitch_x);
    }
    cpu::parallel_for(labels.words.device(), params.height - 1, ceil_div(cpu::copy_grain, width),
                      [&](std::int64_t begin, std::int64_t end) {
                          for (std::int64_t y = begin + 1; y <= end; ++y) {
                              const std::uint32_t before =
                                  cell_at(y, params.pitch_y) * params.columns;
                              std::transform(first_row, first_row + width, first_row + (y * width),
                                             [=](std::uint32_t label) { return label + before; });
                          }
                      });
    return labels;
}

void sum_adaptive_cpu(const ClusterParams& params, const PixelMap& colors, const PixelMap& labels,
                      const Array& centers, const Array& sums) {
    HWY_DYNAMIC_DISPATCH(sum_adaptive)(params, colors, labels, centers, sums);
}

}  // namespace windrow::detail::segment
#endif
