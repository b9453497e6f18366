#pragma once

#include <cstdint>

#include "segment/band_map.hpp"

// The local k-means of clusters.hpp, with each pixel choosing among the centres of 3x3x3 cells.
namespace windrow::detail::segment {

/// The terms of the cost that BandCenter describes.
struct BandMetric {
    std::array<std::int32_t, 4> gain;
    std::array<std::int32_t, 4> reach;
    /// If not 0, a centre's weight and bias follow its variance plus this: the adaptive method.
    std::uint32_t variance_floor;
    std::uint32_t weight;  ///< Of every centre, or else of one whose variance with the floor is 1.
    std::uint32_t bias_per_octave;
    std::uint32_t most_distance;
    std::uint32_t seed_weight;  ///< Of every centre, until it has pixels of its own choosing.
};

struct BandClusterParams {
    PerAxis size;
    PerAxis cells;
    PerAxis pitch;
    PerAxis step;  ///< A row or slice counts in the means if its index % step is step / 2.
    std::array<std::int32_t, 4> gain;
    std::array<std::int32_t, 4> reach;
    std::array<std::uint32_t, 2> threads;
    std::array<std::uint32_t, 2> bound;
    std::uint32_t variance_floor;
    std::uint32_t weight;
    std::uint32_t bias_per_octave;
    std::uint32_t most_distance;
    std::uint32_t bands;
    std::uint32_t slabs;         ///< On a GPU: how many threads share the height of a cell or map.
    std::uint32_t least_pixels;  ///< As in ClusterParams.
    std::uint32_t full_cost;     ///< See BandClusters::limit_weights().
};

/// A label's sums are 64 bits each: its pixels, their x, y and z, the squares of all their levels,
/// and then each band's levels.
inline constexpr std::int64_t squares_sum = 4;
inline constexpr std::int64_t first_band_sum = 5;

/// A choice rides in the low bits of its cost. It is the cell's place among the 3x3x3 in raster
/// order, counted on from the pixel's own.
inline constexpr std::uint32_t choice_bits = 31;
inline constexpr std::uint32_t own_cell = 13;

class BandClusters {
public:
    /// With `count` centres that are not in use yet.
    BandClusters(gpu::Recorder& recorder, BandMap map, const BandMetric& metric,
                 std::int64_t count);

    /// Starts each centre at the mean of its cell, using `labels` for scratch. Only every step-th
    /// row and slice counts, here and later.
    static BandClusters seed(gpu::Recorder& recorder, const BandMap& map, const BandMetric& metric,
                             const Grid& grid, const PerAxis& step, const Array& labels);

    [[nodiscard]] const BandCenters& centers() const { return centers_; }

    /// Writes 1 + the index of each pixel's nearest centre, or of its own cell's if none is in use.
    void assign(const Array& labels) const;
    /// The same in the rows that count only.
    void assign_counted(const Array& labels) const;
    /// Moves the centres to the means of their pixels. See ClusterParams for `least_pixels`.
    void update(const Array& labels, std::uint32_t least_pixels = 0);
    /// SLIC-zero: lowers each weight until no pixel of its cluster costs more than `full_cost`.
    void limit_weights(const Array& labels, std::uint32_t full_cost);

private:
    void assign(BandClusterParams params, const Array& labels) const;
    void run(std::string_view entry_point, const std::vector<Array>& arrays,
             const BandClusterParams& params, const Stretch& stretch,
             std::int64_t columns = 1) const;
    [[nodiscard]] std::int64_t patch_columns() const;
    /// With a thread for a few rows of so many columns.
    [[nodiscard]] std::vector<Stretch> patches();
    [[nodiscard]] double seconds(double of_word) const;

    gpu::Recorder& recorder_;
    BandMap map_;
    BandClusterParams params_;
    BandCenters centers_;
    Array sums_;  ///< Zero between steps.
};

/// How many of the rows or slices before `end` count.
constexpr std::int64_t counted_before(std::int64_t end, std::int64_t step) {
    return (end + step - 1 - (step / 2)) / step;
}

void assign_cpu(const BandClusterParams& params, const BandMap& map, const BandCenters& centers,
                const Array& labels);
void sum_labels_cpu(const BandClusterParams& params, const BandMap& map, const Array& labels,
                    const Array& sums);
void move_centers_cpu(const BandClusterParams& params, const BandMap& map, const Array& sums,
                      const BandCenters& centers);
void limit_weights_cpu(const BandClusterParams& params, const BandMap& map, const Array& labels,
                       const BandCenters& centers);

}  // namespace windrow::detail::segment
