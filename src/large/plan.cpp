#include "large/plan.hpp"

#include <algorithm>
#include <cmath>

#include "core/extents.hpp"

namespace windrow::detail::large {
namespace {

constexpr std::int64_t default_binding_bytes = std::int64_t{128} << 20;
constexpr std::int64_t max_window_pixels = 20'000'000;
/// Small cells take more memory than their pixels do. A band of one takes about as much again.
constexpr double max_window_cells = 250'000;
constexpr double max_window_cell_bands = 2'000'000;
/// Larger cells would make windows mostly halo.
constexpr double max_cell_side = 256;
constexpr double max_volume_cell_side = 32;

double root_of(double value, int axes) {
    return axes == 1 ? value : (axes == 2 ? std::sqrt(value) : std::cbrt(value));
}

/// The whole cells in a halo. A superpixel seldom lies further from one of its pixels. A volume
/// makes do with fewer, since they cost more there, and merged superpixels are longer.
double halo_cells(int axes, int oversample) {
    return (axes == 3 ? 2 : 3) + (oversample > 1 ? 1 : 0);
}

}  // namespace

std::int64_t window_pixels(const RasterFormat& format) {
    return std::min(max_window_pixels, default_binding_bytes / format.pixel_bytes());
}

double size_for_count(const RasterFormat& format, std::int64_t area, std::int64_t count) {
    const Point sides = sides_of(format.extent);
    double volume = static_cast<double>(area) / static_cast<double>(count);
    std::vector<double> lengths;
    double least = 0;
    for (int axis = 3 - format.extent.axes; axis < 3; ++axis) {
        const double step = format.spacing[axis];
        volume *= step;
        lengths.push_back(static_cast<double>(sides[axis]) * step);
        least = least == 0 ? step : std::min(least, step);
    }
    // Along an axis that is shorter than a cell there is still one.
    std::ranges::sort(lengths);
    int axes = format.extent.axes;
    for (auto length = lengths.begin(); axes > 1 && *length < root_of(volume, axes); ++length) {
        volume /= *length;
        --axes;
    }
    return std::max(least, root_of(volume, axes));
}

SuperpixelPlan plan_superpixels(const RasterFormat& format, double size, int oversample) {
    const int axes = format.extent.axes;
    const Point sides = sides_of(format.extent);
    const double cells = halo_cells(axes, oversample);
    const auto most_pixels = static_cast<double>(window_pixels(format));
    const double largest = std::min(axes == 3 ? max_volume_cell_side : max_cell_side,
                                    root_of(most_pixels, axes) / cells / 3);
    const double finer = root_of(oversample, axes);

    SuperpixelPlan plan{.coarsening = {whole_of(format.extent)}, .size = size, .cell_pixels = 1};
    const auto longest = static_cast<double>(std::ranges::max(sides));
    for (int axis = 3 - axes; axis < 3; ++axis) {
        double cell = std::clamp(size / format.spacing[axis], 1.0, longest);
        std::int64_t& factor = plan.coarsening.factors[axis];
        while (cell > largest) {
            cell /= 2;
            factor *= 2;
        }
        // Half a cell more puts each seam through the middle of the grid's cells. In a plain area
        // boundaries follow the grid, and must not fall on the seam.
        const double step = std::max(cell / finer, 1.0);
        plan.halo[axis] = static_cast<std::int64_t>((std::floor(cells * cell / step) + 0.5) * step);
        plan.halo[axis] |= 1;  // See Lattice::window().
        plan.cell_pixels *= std::min(
            cell, std::ceil(static_cast<double>(sides[axis]) / static_cast<double>(factor)));
    }
    if (axes == 2) {
        plan.size /= static_cast<double>(plan.coarsening.factors[2]);
    }
    const double most_cells =
        std::min(max_window_cells, max_window_cell_bands / format.channels.count);
    plan.window_pixels = static_cast<std::int64_t>(
        std::min(most_pixels, most_cells * std::max(plan.cell_pixels / oversample, 1.0)));
    return plan;
}

}  // namespace windrow::detail::large
