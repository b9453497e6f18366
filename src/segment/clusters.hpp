#pragma once

#include <array>
#include <cstdint>
#include <windrow/superpixels.hpp>

#include "segment/grid.hpp"
#include "segment/plane.hpp"
#include "segment/queue.hpp"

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
    std::uint32_t chunks;    ///< How many workgroups share the height of a cell.
    std::int32_t gain;       ///< See gain_shift.
    std::int32_t cell_side;  ///< The longer one, in sixteenths of a pixel.
    std::uint32_t adaptive;  ///< Whether a centre's weight and bias follow its variance.
    std::uint32_t rgb;       ///< Whether public centres are in RGB.
    std::array<std::uint32_t, 2> padding;
};

ClusterParams cluster_params(const Plane& colors, const Grid& grid, double compactness,
                             std::uint32_t row_step);

/// The gain that makes a distance of `cell_side` sixteenths cost as much as one of `compactness` in
/// lightness.
std::int32_t position_gain(double compactness, std::int64_t cell_side);

/// The weight of every centre in SLIC: a squared step of lightness is 4 in color_distance().
inline constexpr std::uint32_t plain_weight = 256;
/// In the adaptive method, the cost of a colour is 100 ΔLab² / V + 160 ln V, where V is the
/// cluster's variance plus 32. A textured cluster tolerates more, and pays for it.
inline constexpr std::uint32_t variance_floor = 32 * 4;
inline constexpr std::uint32_t adaptive_weight = 100 * 1024;
inline constexpr std::uint32_t bias_per_octave = 7098;  ///< 160 ln 2 * 1024 / 16.

/// What a label's pixels add up to: their number, three channels, x, y, and color_distance() from
/// their centre.
using Sums = std::array<std::uint64_t, 7>;

/// The centres of each frame, and their sums, which are zero between steps.
class Clusters {
public:
    Clusters(Queue& queue, Plane colors, const ClusterParams& params, Array centers);

    /// Starts each centre at the mean of its cell. A cell with no visible pixel is left unused.
    static Clusters seed(Queue& queue, const Plane& colors, const ClusterParams& params);
    /// From the centres of SlicSteps.
    static Clusters from_floats(Queue& queue, const Plane& colors, const ClusterParams& params,
                                const Array& floats);
    [[nodiscard]] Array to_floats() const;

    [[nodiscard]] const Array& centers() const { return centers_; }

    /// Takes over an earlier frame's centre in each cell whose seed has the colour it had then, and
    /// freezes it unless a cell beside it has changed. Returns the seeds for the next frame to
    /// compare with: an unchanged cell keeps its older one, so that slow drift is seen in the end.
    Array resume(const Array& earlier_centers, const Array& earlier_seeds);

    /// Writes 1 + the index of each pixel's nearest centre. The first of equals wins, starting with
    /// its own cell's, which it also takes if none is in use.
    void assign(const Plane& labels) const;
    /// Moves the centres to the means of their pixels.
    void update(const Plane& labels);
    /// assign() and update() for SLIC, on the rows that count only, and with no labels stored.
    void step();

private:
    void run(std::string_view entry_point, std::vector<Array> arrays, std::int64_t threads) const;
    void move_centers();

    Queue& queue_;
    Plane colors_;
    ClusterParams params_;
    Array centers_;
    Array sums_;
};

void assign_cpu(const ClusterParams& params, const Plane& colors, const Array& centers,
                const Plane& labels);
void assign_and_sum_cpu(const ClusterParams& params, const Plane& colors, const Array& centers,
                        const Array& sums);
void sum_labels_cpu(const ClusterParams& params, const Plane& colors, const Plane& labels,
                    const Array& centers, const Array& sums);

// These take one centre at a time, and are in centers_cpu.cpp.
void move_centers_cpu(const ClusterParams& params, const Array& sums, const Array& centers,
                      const Array& moved);
void resume_cpu(const ClusterParams& params, const Array& earlier_centers,
                const Array& earlier_seeds, const Array& seeds, const Array& centers,
                const Array& next_seeds);
void import_centers_cpu(const ClusterParams& params, const Array& floats, const Array& centers);
void export_centers_cpu(const ClusterParams& params, const Array& centers, const Array& floats);

}  // namespace windrow::detail::segment
