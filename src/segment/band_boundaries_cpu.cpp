// The twin of band_boundaries.wgsl. Vectors find the pixels of a row that have a rival, and weigh
// their neighbours. The rest of the cost needs two centres for each, and is taken one at a time.
#include <algorithm>
#include <vector>

#include "cpu/parallel.hpp"
#include "regions/labels.hpp"
#include "segment/band_boundaries.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/band_boundaries_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "segment/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {

/// A neighbour, by its row among the 3x3 around the pixel's, and its column.
struct Neighbor {
    int row;
    int column;
};

/// In the order of their bits: the near and the far side along x, y and z.
constexpr std::array<Neighbor, 6> faces{{{4, -1}, {4, 1}, {3, 0}, {5, 0}, {1, 0}, {7, 0}}};
constexpr std::array<int, 6> raster_order{4, 2, 0, 1, 3, 5};
/// The two faces at each edge: four in the plane across x, then across y, then across z.
constexpr std::array<std::array<int, 2>, 12> edges{{{2, 4},
                                                    {2, 5},
                                                    {3, 4},
                                                    {3, 5},
                                                    {0, 4},
                                                    {0, 5},
                                                    {1, 4},
                                                    {1, 5},
                                                    {0, 2},
                                                    {0, 3},
                                                    {1, 2},
                                                    {1, 3}}};

constexpr Neighbor across_edge(std::size_t edge) {
    const Neighbor a = faces[edges[edge][0]];
    const Neighbor b = faces[edges[edge][1]];
    return {a.row + b.row - 4, a.column + b.column};
}

/// Moves the pixels of one row at a time. It copies the 3x3 rows around it, each as its even and
/// its odd columns with 0 at both ends, so that the pixels of a turn lie side by side.
template <int Axes>
class RowMover {
public:
    RowMover(const BandBoundaryParams& params, const BandMap& map, const BandCenters& centers,
             const Array& labels)
        : params_(params),
          width_(params.size[0]),
          bands_(map.bands),
          words_(map.words()),
          stride_(round_up(ceil_div(width_, 2), max_lanes) + max_lanes),
          levels_(host_data<const std::uint32_t>(map.levels)),
          centers_(host_data<const BandCenter>(centers.centers)),
          means_(host_data<const std::uint32_t>(centers.means)),
          labels_(host_data<std::int32_t>(labels)),
          halves_(max_lanes + (18 * stride_)),
          candidates_(4 * stride_) {
        std::size_t left = rival_faces_.size();
        for (const std::uint32_t deferred : {0U, 1U}) {
            for (std::size_t i = 0; i < faces.size(); ++i) {
                const int face = raster_order[params.reversed != 0 ? 5 - i : i];
                if (exists(faces[face]) && params.deferred[face / 2] == deferred) {
                    rival_faces_[--left] = face;
                }
            }
        }
    }

    void move_row(std::int64_t y, std::int64_t z) {
        // The rows below the last one are above this one.
        const bool follows = z == z_ && y == y_ + 2;
        for (int row = Axes == 3 ? 0 : 3; row < (Axes == 3 ? 9 : 6); ++row) {
            if (follows && row % 3 == 0) {
                std::swap(slots_[row], slots_[row + 2]);
            } else {
                split_row(y + (row % 3) - 1, z + (row / 3) - 1, row);
            }
        }
        y_ = y;
        z_ = z;
        for (const int parity : {0, 1}) {
            const std::int64_t count = find_candidates(parity);
            const std::int64_t movers = bands_ == 1   ? keep_cheaper<1>(parity, count)
                                        : words_ == 1 ? keep_cheaper<4>(parity, count)
                                        : words_ == 2 ? keep_cheaper<8>(parity, count)
                                                      : keep_cheaper<0>(parity, count);
            move(parity, movers);
        }
    }

private:
    /// The columns of `candidates_`.
    enum Field : std::uint8_t { index_field, rival_field, support_field, neighbors_field };

    [[nodiscard]] std::int32_t* field(Field which) { return &candidates_[which * stride_]; }
    [[nodiscard]] std::int32_t* half(int row, int parity) {
        return &halves_[max_lanes + (((2 * slots_[row]) + parity) * stride_)];
    }
    [[nodiscard]] std::int64_t first_pixel(std::int64_t y, std::int64_t z) const {
        return ((z * params_.size[1]) + y) * width_;
    }
    /// That neighbour of each pixel of one parity.
    [[nodiscard]] const std::int32_t* beside(Neighbor neighbor, int parity) {
        const int column = parity + neighbor.column;
        return half(neighbor.row, column & 1) + (column >> 1);
    }
    static constexpr bool exists(Neighbor neighbor) { return Axes == 3 || neighbor.row / 3 == 1; }

    void split_row(std::int64_t y, std::int64_t z, int row) {
        std::int32_t* HWY_RESTRICT const even = half(row, 0);
        std::int32_t* HWY_RESTRICT const odd = half(row, 1);
        if (y < 0 || y >= params_.size[1] || z < 0 || z >= params_.size[2]) {
            std::fill_n(even, 2 * stride_, 0);
            return;
        }
        const Ints d;
        const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
        const std::int32_t* const labels = labels_ + first_pixel(y, z);
        std::int64_t x = 0;
        for (; x + (2 * lanes) <= width_; x += 2 * lanes) {
            IntVector a, b;
            hn::LoadInterleaved2(d, labels + x, a, b);
            hn::StoreU(a, d, even + (x / 2));
            hn::StoreU(b, d, odd + (x / 2));
        }
        for (; x < width_; ++x) {
            (x % 2 == 0 ? even : odd)[x / 2] = labels[x];
        }
    }

    /// Lists the pixels that have a rival, each with what the neighbours give for it, and with a
    /// bit for each face and then each edge that has the pixel's own label.
    std::int64_t find_candidates(int parity) {
        const Ints d;
        std::array<const std::int32_t*, 18> around{};
        HWY_UNROLL(18)
        for (std::size_t i = 0; i < around.size(); ++i) {
            around[i] = beside(i < 6 ? faces[i] : across_edge(i - 6), parity);
        }
        std::array<const std::int32_t*, std::size_t{2} * Axes> rivals{};
        for (std::size_t i = 0; i < rivals.size(); ++i) {
            rivals[i] = around[rival_faces_[i]];
        }
        const std::int32_t* const middle = half(4, parity);
        std::int32_t* HWY_RESTRICT const found = candidates_.data();
        const std::int64_t stride = stride_;
        std::int64_t count = 0;
        for (std::int64_t at = 0; 2 * at < width_; at += hn::Lanes(d)) {
            const IntVector own = hn::LoadU(d, middle + at);
            IntVector rival = hn::Zero(d);
            HWY_UNROLL(6)
            for (const std::int32_t* const across : rivals) {
                const IntVector other = hn::LoadU(d, across + at);
                rival = hn::IfThenElse(hn::Or(hn::Eq(other, own), hn::Eq(other, hn::Zero(d))),
                                       rival, other);
            }
            const auto has_rival = hn::Gt(hn::Min(own, rival), hn::Zero(d));
            if (hn::AllFalse(d, has_rival)) {
                continue;
            }
            IntVector support = hn::Zero(d);
            IntVector same = hn::Zero(d);
            HWY_UNROLL(18)
            for (std::size_t i = 0; i < around.size(); ++i) {
                if (exists(i < 6 ? faces[i] : across_edge(i - 6))) {
                    const IntVector other = hn::LoadU(d, around[i] + at);
                    const IntVector cost =
                        hn::Set(d, as_i32(i < 6 ? params_.face_costs[i / 2]
                                                : params_.edge_costs[(i - 6) / 4]));
                    const auto is_own = hn::Eq(other, own);
                    support = hn::MaskedAddOr(support, hn::Eq(other, rival), support, cost);
                    support = hn::MaskedSubOr(support, is_own, support, cost);
                    same = hn::MaskedAddOr(same, is_own, same, hn::Set(d, 1 << i));
                }
            }
            const auto keep = [&](IntVector values, Field which) HWY_ATTR {
                hn::StoreU(hn::Compress(values, has_rival), d, found + (which * stride) + count);
            };
            keep(hn::Iota(d, as_i32(at)), index_field);
            keep(rival, rival_field);
            keep(support, support_field);
            keep(same, neighbors_field);
            count += hn::CountTrue(d, has_rival);
        }
        return count;
    }

    /// Lists only those that cost less with their rival. `Bands` is 0 for any number.
    template <int Bands>
    std::int64_t keep_cheaper(int parity, std::int64_t count) {
        const hn::Full128<std::int32_t> d;
        const auto gain = hn::LoadU(d, params_.gain.data());
        const auto reach = hn::LoadU(d, params_.reach.data());
        const auto factor = hn::Dup128VecFromValues(d, 1 << params_.scale[0], 1 << params_.scale[1],
                                                    1 << params_.scale[2], 0);
        const auto first =
            hn::Sub(hn::Dup128VecFromValues(d, (16 * parity) + 8, as_i32((16 * y_) + 8),
                                            as_i32((16 * z_) + 8), 0),
                    hn::ShiftLeft<3>(factor));
        const std::int64_t words = Bands != 0 ? ceil_div(Bands, 4) : words_;
        const std::uint32_t most_distance = params_.most_distance;
        const std::uint32_t* const row = levels_ + ((first_pixel(y_, z_) + parity) * words);
        const std::int32_t* const middle = half(4, parity);
        std::int32_t* HWY_RESTRICT const indices = field(index_field);
        std::int32_t* HWY_RESTRICT const rivals = field(rival_field);
        std::int32_t* HWY_RESTRICT const neighbors = field(neighbors_field);
        const std::int32_t* const supports = field(support_field);
        std::int64_t kept = 0;
        for (std::int64_t i = 0; i < count; ++i) {
            const std::int32_t at = indices[i];
            const auto place = hn::Add(first, hn::InsertLane(hn::Zero(d), 0, 32 * at));
            const auto offset_costs = [&](std::int64_t label) HWY_ATTR {
                const auto center =
                    hn::LoadU(d, reinterpret_cast<const std::int32_t*>(&centers_[label - 1]));
                const auto near =
                    hn::Clamp(hn::Sub(place, hn::Mul(center, factor)), hn::Neg(reach), reach);
                const auto scaled = hn::ShiftRight<gain_shift>(hn::Mul(near, gain));
                return hn::Mul(scaled, scaled);
            };
            const auto level_cost = [&](std::int64_t label) HWY_ATTR {
                const std::uint32_t spread = centers_[label - 1].spread;
                const std::uint32_t distance = distance_of<Bands>(
                    row + (2 * words * at), means_ + ((label - 1) * words), words);
                return std::int64_t{std::min(distance, most_distance) * (spread & half_word)} +
                       ((spread >> 16) << bias_shift);
            };
            const std::int32_t own = middle[at];
            const std::int32_t rival = rivals[i];
            const std::int64_t rise =
                level_cost(rival) - level_cost(own) +
                hn::ReduceSum(d, hn::Sub(offset_costs(rival), offset_costs(own)));
            indices[kept] = at;
            rivals[kept] = rival;
            neighbors[kept] = neighbors[i];
            kept += rise < supports[i] ? 1 : 0;
        }
        return kept;
    }

    /// level_distance(), in vectors that suit few bands too.
    template <int Bands>
    static HWY_INLINE std::uint32_t distance_of(const std::uint32_t* one,
                                                const std::uint32_t* other, std::int64_t words) {
        if constexpr (Bands == 1) {
            return level_distance(one, other, 1);
        } else {
            const hn::Full128<std::int32_t> d;
            const hn::Full128<std::int16_t> halves;
            auto sum = hn::Zero(d);
            const auto add = [&](std::int64_t word, auto bytes) HWY_ATTR {
                const auto load = [&](const std::uint32_t* from) HWY_ATTR {
                    const auto loaded =
                        hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(from + word));
                    return hn::PromoteTo(halves, hn::ZeroExtendResizeBitCast(
                                                     hn::Full64<std::uint8_t>(), bytes, loaded));
                };
                const auto steps = hn::Sub(load(one), load(other));
                sum = hn::Add(sum, hn::WidenMulPairwiseAdd(d, steps, steps));
            };
            for (std::int64_t word = 0; word + 1 < words; word += 2) {
                add(word, hn::Full64<std::uint8_t>());
            }
            if (words % 2 != 0) {
                add(words - 1, hn::Full32<std::uint8_t>());
            }
            return hn::ReduceSum(d, sum);
        }
    }

    static bool stays_connected(std::uint32_t same) {
        const std::uint32_t own_faces = same & 63;
        std::uint32_t reached = own_faces & (0 - own_faces);
        for (std::uint32_t before = 0; reached != before && reached != own_faces;) {
            before = reached;
            HWY_UNROLL(12)
            for (std::size_t edge = Axes == 3 ? 0 : 8; edge < edges.size(); ++edge) {
                const std::uint32_t link = ((1U << edges[edge][0]) | (1U << edges[edge][1])) &
                                           (0 - ((same >> (6 + edge)) & 1));
                reached |= (link & reached) != 0 ? link & own_faces : 0;
            }
        }
        return own_faces != 0 && reached == own_faces;
    }

    void move(int parity, std::int64_t count) {
        std::int32_t* const middle = half(4, parity);
        std::int32_t* const row = labels_ + first_pixel(y_, z_) + parity;
        for (std::int64_t i = 0; i < count; ++i) {
            if (stays_connected(field(neighbors_field)[i])) {
                const std::int64_t at = field(index_field)[i];
                middle[at] = row[2 * at] = field(rival_field)[i];
            }
        }
    }

    const BandBoundaryParams params_;
    const std::int64_t width_;
    const std::int64_t bands_;
    const std::int64_t words_;
    const std::int64_t stride_;
    const std::uint32_t* const levels_;
    const BandCenter* const centers_;
    const std::uint32_t* const means_;
    std::int32_t* const labels_;
    std::vector<std::int32_t> halves_;
    std::vector<std::int32_t> candidates_;
    std::array<std::int64_t, 9> slots_{0, 1, 2, 3, 4, 5, 6, 7, 8};  ///< Where each row's copy is.
    std::array<int, std::size_t{2} * Axes> rival_faces_{};  ///< The one that goes first is last.
    std::int64_t y_ = 0;
    std::int64_t z_ = -1;
};

template <int Axes>
void move_rows(const BandBoundaryParams& params, const BandMap& map, const BandCenters& centers,
               const Array& labels) {
    const std::int64_t rows = (params.size[1] + 1 - params.phase[1]) / 2;
    const std::int64_t slices = (params.size[2] + 1 - params.phase[2]) / 2;
    cpu::parallel_for(labels.device(), rows * slices, rows_per_task(4 * map.box.sides[0]),
                      [&](std::int64_t first, std::int64_t end) {
                          RowMover<Axes> mover(params, map, centers, labels);
                          for (std::int64_t row = first; row < end; ++row) {
                              mover.move_row((2 * (row % rows)) + params.phase[1],
                                             (2 * (row / rows)) + params.phase[2]);
                          }
                      });
}

void move_band_boundaries(const BandBoundaryParams& params, const BandMap& map,
                          const BandCenters& centers, const Array& labels) {
    (params.size[2] > 1 ? move_rows<3> : move_rows<2>)(params, map, centers, labels);
}

}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::segment {

HWY_EXPORT(move_band_boundaries);

void move_boundaries_cpu(const BandBoundaryParams& params, const BandMap& map,
                         const BandCenters& centers, const Array& labels) {
    HWY_DYNAMIC_DISPATCH(move_band_boundaries)(params, map, centers, labels);
}

}  // namespace windrow::detail::segment
#endif
