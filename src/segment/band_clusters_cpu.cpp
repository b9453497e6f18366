// The twin of band_clusters.wgsl, with the same stages in the same order.
#include <algorithm>
#include <atomic>
#include <bit>
#include <span>
#include <vector>

#include "cpu/atomics.hpp"
#include "cpu/row_shares.hpp"
#include "regions/labels.hpp"
#include "segment/band_clusters.hpp"
#include "segment/moments.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/band_clusters_cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "segment/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {

/// Cells are cut into bricks of at most this side, to keep their tables small.
constexpr std::int64_t brick_side = 32;
constexpr std::int64_t pixels_per_task = 1 << 14;
constexpr std::int32_t alternate = 0x00ff00ff;

/// Takes one pixel at a time, with a lane for each centre that it can choose, since cells are often
/// narrower than a vector. `Slots` has room for the 9 or 27, and `Words` is 0 for any number.
template <std::int64_t Slots, std::int64_t Words>
class Assigner {
public:
    Assigner(const BandClusterParams& params, const BandMap& map, const BandCenters& centers,
             const Array& labels)
        : params_(params),
          words_(map.words()),
          levels_(host_data<const std::uint32_t>(map.levels)),
          centers_(host_data<const BandCenter>(centers.centers)),
          means_(host_data<const std::uint32_t>(centers.means)),
          labels_(host_data<std::uint32_t>(labels)),
          pairs_(2 * words_) {}

    /// Bricks are numbered cell by cell, with `parts` of them along each axis of a cell.
    void run(const PerAxis& parts, std::int64_t first, std::int64_t end) {
        const std::int64_t in_cell = std::int64_t{parts[0]} * parts[1] * parts[2];
        for (std::int64_t brick = first; brick < end; ++brick) {
            const Place cell = place_in(params_.cells, brick / in_cell);
            const Place part = place_in(parts, brick % in_cell);
            if (brick == first || brick % in_cell == 0) {
                load_centers(cell);
            }
            Place begin;
            Place stop;
            for (std::size_t axis = 0; axis < 3; ++axis) {
                const std::int64_t step = params_.step[axis];
                const std::uint32_t pitch = params_.pitch[axis];
                const std::int64_t start =
                    cell_start(cell[axis], pitch) + (part[axis] * brick_side);
                stop[axis] = std::min({start + brick_side, cell_start(cell[axis] + 1, pitch),
                                       std::int64_t{params_.size[axis]}});
                begin[axis] = step == 1 ? start : (counted_before(start, step) * step) + (step / 2);
                tabulate(axis, begin[axis], stop[axis]);
            }
            assign_brick(begin, stop);
        }
    }

private:
    using Place = std::array<std::int64_t, 3>;
    using Lanes = std::array<std::int32_t, Slots>;
    static constexpr std::int64_t lanes = hn::MaxLanes(Ints());
    static constexpr std::uint32_t first_place = Slots < 27 ? 9 : 0;
    static constexpr std::uint32_t end_place = Slots < 27 ? 18 : 27;

    static Place place_in(const PerAxis& size, std::uint32_t index) {
        return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
    }

    [[nodiscard]] std::int64_t words() const { return Words != 0 ? Words : words_; }

    void load_centers(const Place& own) {
        tails_.fill(-1);
        any_in_use_ = false;
        const PerAxis& cells = params_.cells;
        HWY_UNROLL(27)
        for (std::uint32_t place = first_place; place < end_place; ++place) {
            const std::uint32_t x = own[0] + (place % 3) - 1;
            const std::uint32_t y = own[1] + (place / 3 % 3) - 1;
            const std::uint32_t z = own[2] + (place / 9) - 1;
            if (x >= cells[0] || y >= cells[1] || z >= cells[2]) {
                continue;
            }
            const std::int64_t index = (((z * cells[1]) + y) * cells[0]) + x;
            const std::uint32_t choice = (place + 27 - own_cell) % 27;
            const std::uint32_t slot = place - first_place;
            const BandCenter& center = centers_[index];
            labels_of_choices_[choice] = index + 1;
            any_in_use_ |= center.spread != 0;
            tails_[slot] = center.spread != 0 ? as_i32(choice) : -1;
            spreads_[slot] = as_i32(center.spread);
            for (std::size_t axis = 0; axis < 3; ++axis) {
                places_[axis][slot] = center.place[axis];
            }
            for (std::int64_t word = 0; word < words(); ++word) {
                const std::uint32_t four = means_[(index * words()) + word];
                pairs_[2 * word][slot] = as_i32(four & alternate);
                pairs_[(2 * word) + 1][slot] = as_i32((four >> 8) & alternate);
            }
        }
        labels_of_choices_[choice_bits] = labels_of_choices_[0];
    }

    /// The cost of each offset along an axis.
    HWY_INLINE void tabulate(std::size_t axis, std::int64_t begin, std::int64_t end) {
        const Ints d;
        const IntVector reach = hn::Set(d, params_.reach[axis]);
        for (std::int64_t at = begin; at < end; at += params_.step[axis]) {
            for (std::int64_t i = 0; i < Slots; i += lanes) {
                const IntVector offset =
                    hn::Sub(hn::Set(d, as_i32(16 * at)), hn::LoadU(d, &places_[axis][i]));
                const IntVector scaled = hn::ShiftRight<gain_shift>(hn::Mul(
                    hn::Clamp(offset, hn::Neg(reach), reach), hn::Set(d, params_.gain[axis])));
                hn::StoreU(hn::Mul(scaled, scaled), d, &offset_costs_[axis][at - begin][i]);
            }
        }
    }

    void assign_brick(const Place& begin, const Place& end) const {
        for (std::int64_t z = begin[2]; z < end[2]; z += params_.step[2]) {
            for (std::int64_t y = begin[1]; y < end[1]; y += params_.step[1]) {
                const std::int64_t pixel =
                    (((z * params_.size[1]) + y) * params_.size[0]) + begin[0];
                // The next brick's, as a processor follows fewer rows than a brick has.
                hwy::Prefetch(levels_ + ((pixel + end[0] - begin[0] + 15) * words()));
                hwy::Prefetch(labels_ + pixel + end[0] - begin[0] + 15);
                assign_row(levels_ + (pixel * words()), end[0] - begin[0],
                           offset_costs_[1][y - begin[1]], offset_costs_[2][z - begin[2]],
                           labels_ + pixel);
            }
        }
    }

    HWY_INLINE void assign_row(const std::uint32_t* levels, std::int64_t count, const Lanes& of_y,
                               const Lanes& of_z, std::uint32_t* HWY_RESTRICT labels) const {
        if (!any_in_use_) {
            for (std::int64_t x = 0; x < count; ++x) {
                labels[x] = levels[x * words()] == masked_levels ? 0 : labels_of_choices_[0];
            }
            return;
        }
        const Ints d;
        const hn::RebindToUnsigned<Ints> costs;
        constexpr std::int64_t vectors = Slots / lanes;
        std::array<IntVector, vectors> weights;
        std::array<IntVector, vectors> bases;
        for (std::int64_t v = 0; v < vectors; ++v) {
            const auto spread = hn::BitCast(costs, hn::LoadU(d, &spreads_[v * lanes]));
            weights[v] = hn::BitCast(d, hn::And(spread, hn::Set(costs, half_word)));
            bases[v] =
                hn::Add(hn::BitCast(d, hn::ShiftLeft<bias_shift>(hn::ShiftRight<16>(spread))),
                        hn::Add(hn::LoadU(d, &of_y[v * lanes]), hn::LoadU(d, &of_z[v * lanes])));
        }
        const IntVector most = hn::Set(d, as_i32(params_.most_distance));
        const Lanes* const pairs = pairs_.data();
        for (std::int64_t x = 0; x < count; ++x, levels += words()) {
            std::array<IntVector, vectors> distances;
            distances.fill(hn::Zero(d));
            for (std::int64_t word = 0; word < words(); ++word) {
                const IntVector four = hn::Set(d, as_i32(levels[word]));
                const IntVector even = hn::And(four, hn::Set(d, alternate));
                const IntVector odd = hn::And(hn::ShiftRight<8>(four), hn::Set(d, alternate));
                for (std::int64_t v = 0; v < vectors; ++v) {
                    distances[v] = hn::Add(
                        distances[v],
                        hn::Add(
                            squared_steps(even, hn::LoadU(d, &pairs[2 * word][v * lanes])),
                            squared_steps(odd, hn::LoadU(d, &pairs[(2 * word) + 1][v * lanes]))));
                }
            }
            auto least = hn::Set(costs, ~0U);
            for (std::int64_t v = 0; v < vectors; ++v) {
                const IntVector cost =
                    hn::Add(hn::Mul(hn::Min(distances[v], most), weights[v]),
                            hn::Add(bases[v], hn::LoadU(d, &offset_costs_[0][x][v * lanes])));
                least = hn::Min(least,
                                hn::BitCast(costs, hn::OrAnd(hn::LoadU(d, &tails_[v * lanes]), cost,
                                                             hn::Set(d, as_i32(~choice_bits)))));
            }
            const std::uint32_t label =
                labels_of_choices_[hn::ReduceMin(costs, least) & choice_bits];
            labels[x] = levels[0] == masked_levels ? 0 : label;
        }
    }

    alignas(64) std::array<std::array<Lanes, brick_side>, 3> offset_costs_;
    std::array<Lanes, 3> places_{};
    Lanes spreads_{};
    Lanes tails_{};  ///< The choice, or all ones for a slot without a centre in use.
    std::array<std::uint32_t, choice_bits + 1> labels_of_choices_{};
    const BandClusterParams params_;
    const std::int64_t words_;
    const std::uint32_t* const levels_;
    const BandCenter* const centers_;
    const std::uint32_t* const means_;
    std::uint32_t* const labels_;
    std::vector<Lanes> pairs_;  ///< The even and then the odd bytes of each word of the means.
    bool any_in_use_ = false;
};

template <std::int64_t Slots, std::int64_t Words>
void assign_with(const BandClusterParams& params, const BandMap& map, const BandCenters& centers,
                 const Array& labels) {
    PerAxis parts{};
    std::int64_t bricks = centers.count();
    for (std::size_t axis = 0; axis < 3; ++axis) {
        parts[axis] = ceil_div(cell_start(1, params.pitch[axis]), brick_side);
        bricks *= parts[axis];
    }
    cpu::parallel_for(
        labels.device(), bricks, ceil_div(pixels_per_task * bricks, map.pixels() * map.words()),
        [&](std::int64_t first, std::int64_t end) {
            Assigner<Slots, Words>(params, map, centers, labels).run(parts, first, end);
        });
}

void assign_bands(const BandClusterParams& params, const BandMap& map, const BandCenters& centers,
                  const Array& labels) {
    const bool one_word = map.words() == 1;
    if (params.cells[2] == 1) {
        (one_word ? assign_with<16, 1> : assign_with<16, 0>)(params, map, centers, labels);
    } else {
        (one_word ? assign_with<32, 1> : assign_with<32, 0>)(params, map, centers, labels);
    }
}

}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::segment {

HWY_EXPORT(assign_bands);

namespace {

constexpr std::int64_t centers_per_task = 1024;

/// Calls share(each_row) for shares of the rows that count, in parallel. each_row(body) calls
/// body(first pixel, y, z) for the rows of that share.
template <class Share>
void for_counted_rows(const BandClusterParams& params, const BandMap& map, const Share& share) {
    const std::int64_t rows = counted_before(params.size[1], params.step[1]);
    const std::int64_t all_rows = rows * counted_before(params.size[2], params.step[2]);
    cpu::RowShares(map.levels.device(), all_rows, all_rows * params.size[0])
        .each([&](std::int64_t, std::int64_t first, std::int64_t end) {
            share([&](const auto& body) {
                for (std::int64_t row = first; row < end; ++row) {
                    const std::int64_t y = (row % rows * params.step[1]) + (params.step[1] / 2);
                    const std::int64_t z = (row / rows * params.step[2]) + (params.step[2] / 2);
                    body(((z * params.size[1]) + y) * params.size[0], y, z);
                }
            });
        });
}

/// One task's sums of the labels that it met last, so that few runs need atomics.
class RecentSums {
public:
    RecentSums(const Array& sums, std::int64_t fields)
        : shared_(host_data<std::uint64_t>(sums)),
          fields_(fields),
          owners_(std::bit_ceil(
              static_cast<std::size_t>(std::min(capacity_elements(sums) / 2, most_sums) / fields))),
          sums_(owners_.size() * fields) {}

    std::uint64_t* of(std::uint32_t label) {
        // Neighbours along any axis are a constant apart, which may be a power of two.
        const std::size_t slot = (label + (label / owners_at_once * 389)) & (owners_.size() - 1);
        if (owners_[slot] != label) {
            flush(slot);
            owners_[slot] = label;
        }
        return &sums_[slot * fields_];
    }

    void finish() {
        for (std::size_t slot = 0; slot < owners_.size(); ++slot) {
            flush(slot);
        }
    }

private:
    static constexpr std::int64_t most_sums = 1 << 15;
    static constexpr std::uint32_t owners_at_once = 1 << 13;

    void flush(std::size_t slot) {
        for (std::int64_t field = 0; owners_[slot] != 0 && field < fields_; ++field) {
            std::atomic_ref(shared_[((owners_[slot] - 1) * fields_) + field])
                .fetch_add(std::exchange(sums_[(slot * fields_) + field], 0),
                           std::memory_order_relaxed);
        }
    }

    std::uint64_t* shared_;
    std::int64_t fields_;
    std::vector<std::uint32_t> owners_;
    std::vector<std::uint64_t> sums_;
};

/// Adds a run of pixels, `Bands` bands at a time.
template <std::size_t Bands>
HWY_INLINE void add_levels(const std::uint32_t* levels, std::int64_t count, std::int64_t words,
                           std::int64_t bands, std::uint64_t* HWY_RESTRICT sums) {
    for (std::int64_t first = 0; first < bands; first += Bands) {
        std::array<std::uint32_t, Bands> totals{};
        std::uint64_t squares = 0;
        for (std::int64_t x = 0; x < count; ++x) {
            const std::uint32_t four = levels[(x * words) + (first / 4)];
            for (std::size_t i = 0; i < Bands; ++i) {
                const std::uint32_t level = (four >> (8 * i)) & 0xff;
                totals[i] += level;
                squares += std::uint64_t{level} * level;
            }
        }
        sums[squares_sum] += squares;
        for (std::size_t i = 0; i < Bands; ++i) {
            if (first + as_i32(i) < bands) {
                sums[first_band_sum + first + i] += totals[i];
            }
        }
    }
}

std::uint32_t spread_of(const BandClusterParams& params, std::uint32_t own_variance,
                        std::uint32_t before) {
    if (params.variance_floor == 0) {
        return before == 0 ? params.weight : before;
    }
    const std::uint32_t variance = own_variance + params.variance_floor;
    const std::uint32_t octaves = logarithm(variance) - logarithm(params.variance_floor);
    return std::max((params.weight + (variance / 2)) / variance, 1U) |
           (((octaves * params.bias_per_octave) >> 8) << 16);
}

/// An unused centre stays so, and one over a masked pixel stays as it is.
void revive(const BandClusterParams& params, const BandMap& map, BandCenter& center,
            std::uint32_t* means) {
    std::int64_t pixel = 0;
    for (const int axis : {2, 1, 0}) {
        pixel = (pixel * params.size[axis]) +
                std::min(as_u32((center.place[axis] + 8) / 16), params.size[axis] - 1);
    }
    const auto* const levels = host_data<const std::uint32_t>(map.levels) + (pixel * map.words());
    if (center.spread != 0 && levels[0] != masked_levels) {
        center.spread = spread_of(params, 0, center.spread);
        std::copy_n(levels, map.words(), means);
    }
}

void move_center(const BandClusterParams& params, std::span<const std::uint64_t> sums,
                 BandCenter& center, std::uint32_t* means) {
    const std::uint64_t count = sums[0];
    for (std::size_t axis = 0; axis < 3; ++axis) {
        center.place[axis] = mean(16 * sums[1 + axis], count);
    }
    // The squares about the means are those about 0, plus count * mean² - 2 * mean * sum.
    std::uint64_t deviations = sums[squares_sum];
    for (std::size_t band = 0; band < params.bands; ++band) {
        const std::uint64_t sum = sums[first_band_sum + band];
        const std::uint64_t level = mean(sum, count);
        reinterpret_cast<std::uint8_t*>(means)[band] = level;
        deviations += level * ((count * level) - (2 * sum));
    }
    center.spread = spread_of(params, mean(deviations, count), center.spread);
}

}  // namespace

void assign_cpu(const BandClusterParams& params, const BandMap& map, const BandCenters& centers,
                const Array& labels) {
    HWY_DYNAMIC_DISPATCH(assign_bands)(params, map, centers, labels);
}

void sum_labels_cpu(const BandClusterParams& params, const BandMap& map, const Array& labels,
                    const Array& sums) {
    const std::int64_t width = params.size[0];
    const std::int64_t words = map.words();
    const std::int64_t bands = map.bands;
    const auto* const levels = host_data<const std::uint32_t>(map.levels);
    const auto* const owners = host_data<const std::uint32_t>(labels);
    for_counted_rows(params, map, [&](const auto& each_row) {
        RecentSums recent(sums, first_band_sum + bands);
        std::vector<std::uint32_t> positions(width + position_slack);
        each_row([&](std::int64_t pixel, std::int64_t y, std::int64_t z) {
            const auto add_run = [&](std::uint32_t label, std::int64_t begin, std::int64_t end) {
                std::uint64_t* const totals = recent.of(label);
                const std::int64_t count = end - begin;
                totals[0] += count;
                totals[1] += count * (begin + end - 1) / 2;
                totals[2] += count * y;
                totals[3] += count * z;
                if (bands == 1) {
                    add_levels<1>(levels + pixel + begin, count, 1, 1, totals);
                } else {
                    add_levels<4>(levels + ((pixel + begin) * words), count, words, bands, totals);
                }
            };
            for_each_run(owners + pixel, width, max_pixels, positions.data(), add_run);
        });
        recent.finish();
    });
}

void move_centers_cpu(const BandClusterParams& params, const BandMap& map, const Array& sums,
                      const BandCenters& centers) {
    const std::int64_t fields = first_band_sum + map.bands;
    auto* const all_sums = host_data<std::uint64_t>(sums);
    auto* const all_centers = host_data<BandCenter>(centers.centers);
    auto* const all_means = host_data<std::uint32_t>(centers.means);
    cpu::parallel_for(sums.device(), centers.count(), centers_per_task,
                      [&](std::int64_t first, std::int64_t end) {
                          for (std::int64_t index = first; index < end; ++index) {
                              const std::span own(all_sums + (index * fields), fields);
                              std::uint32_t* const means = all_means + (index * map.words());
                              if (own[0] >= std::max(params.least_pixels, 1U)) {
                                  move_center(params, own, all_centers[index], means);
                              } else if (params.least_pixels != 0) {
                                  revive(params, map, all_centers[index], means);
                              }
                              std::ranges::fill(own, 0);
                          }
                      });
}

void limit_weights_cpu(const BandClusterParams& params, const BandMap& map, const Array& labels,
                       const BandCenters& centers) {
    const std::int64_t words = map.words();
    const auto* const levels = host_data<const std::uint32_t>(map.levels);
    const auto* const owners = host_data<const std::uint32_t>(labels);
    const auto* const means = host_data<const std::uint32_t>(centers.means);
    auto* const all_centers = host_data<BandCenter>(centers.centers);
    const auto limit_row = [&](std::int64_t first, std::int64_t, std::int64_t) {
        for (std::int64_t pixel = first; pixel < first + params.size[0]; ++pixel) {
            if (const std::int64_t index = std::int64_t{owners[pixel]} - 1; index >= 0) {
                const std::uint32_t distance =
                    level_distance(levels + (pixel * words), means + (index * words), map.bands);
                lower_to(all_centers[index].spread,
                         std::max(params.full_cost / std::max(distance, 1U), 1U));
            }
        }
    };
    for_counted_rows(params, map, [&](const auto& each_row) { each_row(limit_row); });
}

}  // namespace windrow::detail::segment
#endif
