#pragma once

#include <array>
#include <cstdint>
#include <windrow/regions.hpp>

#include "segment/grid.hpp"
#include "segment/pixel_map.hpp"
#include "segment/recording.hpp"
#include "segment/tuning.hpp"

// Local k-means in colour and position, after Achanta et al., "SLIC Superpixels Compared to
// State-of-the-Art Superpixel Methods", 2012, with each pixel choosing among the centres of 3x3
// cells as in Ren, Prisacariu and Reid, "gSLICr", 2015. All of it is integer arithmetic.
namespace windrow::detail::segment {

struct ClusterParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t frames;
    std::uint32_t labels;  ///< The centres of each frame: one a cell, until labels are connected.
    std::uint32_t columns;
    std::uint32_t rows;
    std::uint32_t pitch_x;
    std::uint32_t pitch_y;
    std::uint32_t row_step;  ///< Row y counts in the means if y % row_step is row_step / 2.
    std::uint32_t slabs;  ///< In the height of a cell. A slab is up to slab_rows rows that count.
    std::int32_t gain;    ///< See gain_shift.
    std::int32_t cell_side;  ///< The longer one, in sixteenths of a pixel.
    /// If not 0, a centre's weight and bias follow its variance plus this: the adaptive method.
    std::uint32_t variance_floor;
    std::uint32_t rgb;  ///< Whether public centres are in RGB.
    /// A centre with fewer pixels than this stays where it is, and takes the colour of the pixel
    /// there. A cell across a hard edge has a mean colour that no pixel has, so its centre would
    /// starve.
    std::uint32_t least_pixels;
    std::uint32_t padding;
};

ClusterParams cluster_params(const PixelMap& colors, const Grid& grid, double compactness,
                             std::uint32_t row_step);

/// The gain that makes a distance of `cell_side` sixteenths cost as much as one of `compactness` in
/// lightness.
std::int32_t position_gain(double compactness, std::int64_t cell_side);

/// A pixel chooses among nine centres: 0 is its own cell's, and 1 to 8 are the others in raster
/// order. These hold each choice's column and row among the 3x3 cells, in two bits.
inline constexpr std::int32_t choice_columns = 0x24891;
inline constexpr std::int32_t choice_rows = 0x2a501;
inline constexpr std::int32_t no_choice = 15;

/// What a label's pixels add up to: their number, three channels, x, y, and color_distance() from
/// their centre, which only the adaptive method needs.
using Sums = std::array<std::uint64_t, 7>;

/// The centres of each frame, and their sums, which are zero between steps.
class Clusters {
public:
    Clusters(gpu::Recorder& recorder, PixelMap colors, const ClusterParams& params, Array centers);

    /// Starts each centre at the mean of its cell. A cell with no visible pixel is left unused.
    static Clusters seed(gpu::Recorder& recorder, const PixelMap& colors,
                         const ClusterParams& params);
    /// From the centres of SlicSteps.
    static Clusters from_floats(gpu::Recorder& recorder, const PixelMap& colors,
                                const ClusterParams& params, const Array& floats);
    [[nodiscard]] Array to_floats() const;
    /// The adaptive method's centres for regions of `colors` that have been measured.
    static Clusters from_stats(gpu::Recorder& recorder, const PixelMap& colors,
                               const RegionStats& stats);

    [[nodiscard]] const Array& centers() const { return centers_; }

    /// Takes over an earlier frame's centre in each cell whose seed has the colour it had then, and
    /// freezes it unless a cell beside it has changed. Returns the seeds for the next frame to
    /// compare with: an unchanged cell keeps its older one, so that slow drift is seen in the end.
    Array resume(const Array& earlier_centers, const Array& earlier_seeds);

    /// Writes 1 + the index of each pixel's nearest centre. The first of equals wins, starting with
    /// its own cell's, which it also takes if none is in use.
    void assign(const PixelMap& labels) const;
    /// Moves the centres to the means of their pixels.
    void update(const PixelMap& labels);
    /// assign() and update() for SLIC, on the rows that count only, and with no labels stored.
    void step();
    /// The same for the adaptive method. Only a CPU writes the labels.
    void step(const PixelMap& labels);

private:
    void run(std::string_view entry_point, std::vector<Array> arrays, std::int64_t threads) const;
    /// For a thread for each column of each slab.
    void run_on_slabs(std::string_view entry_point, std::vector<Array> arrays,
                      std::uint32_t row_step) const;
    void move_centers();

    gpu::Recorder& recorder_;
    PixelMap colors_;
    ClusterParams params_;
    Array centers_;
    Array sums_;
    /// Also while seeding, which then needs no shader of its own.
    bool adaptive_ = params_.variance_floor != 0;
};

void assign_cpu(const ClusterParams& params, const PixelMap& colors, const Array& centers,
                const PixelMap& labels);
void assign_and_sum_cpu(const ClusterParams& params, const PixelMap& colors, const Array& centers,
                        const Array& sums);
void sum_labels_cpu(const ClusterParams& params, const PixelMap& colors, const PixelMap& labels,
                    const Array& sums);

// The adaptive method's are in adaptive_clusters_cpu.cpp, and count every row.
void assign_adaptive_cpu(const ClusterParams& params, const PixelMap& colors, const Array& centers,
                         const PixelMap& labels);
/// 1 + the index of each pixel's cell.
PixelMap cell_labels_cpu(const ClusterParams& params, const PixelMap& colors);
void sum_adaptive_cpu(const ClusterParams& params, const PixelMap& colors, const PixelMap& labels,
                      const Array& centers, const Array& sums);

// These take one centre at a time, and are in centers_cpu.cpp.
void move_centers_cpu(const ClusterParams& params, const PixelMap& colors, const Array& sums,
                      const Array& centers, const Array& moved);
void centers_of_stats_cpu(const ClusterParams& params, const RegionStats& stats,
                          const Array& centers);
void resume_cpu(const ClusterParams& params, const Array& earlier_centers,
                const Array& earlier_seeds, const Array& seeds, const Array& centers,
                const Array& next_seeds);
void import_centers_cpu(const ClusterParams& params, const Array& floats, const Array& centers);
void export_centers_cpu(const ClusterParams& params, const Array& centers, const Array& floats);

}  // namespace windrow::detail::segment
