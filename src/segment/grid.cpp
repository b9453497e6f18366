#include "segment/grid.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "core/arithmetic.hpp"

namespace windrow::detail::segment {
namespace {

/// Each try scales the grid by the last one's error. Blobs take two or three, and lines more.
constexpr int mask_tries = 12;
constexpr double mask_tolerance = 0.02;

/// Cells 4% out of square are as bad as a count that is 1% off.
constexpr double aspect_weight = 0.25;

std::uint32_t cells_along(std::int64_t pixels, double wanted) {
    return std::lround(std::clamp(wanted, 1., static_cast<double>(pixels)));
}

std::int64_t occupied_cells(std::int64_t width, std::int64_t height, const Grid& grid,
                            std::span<const std::uint32_t> visible) {
    const std::int64_t across = ceil_div(width, 32);
    const std::uint32_t pitch_x = pitch_of(width, grid.columns);
    const std::uint32_t pitch_y = pitch_of(height, grid.rows);
    std::vector<std::uint32_t> any(across);
    std::int64_t occupied = 0;
    for (std::int64_t y = 0, row = 1; y < height; ++row) {
        std::ranges::fill(any, 0);
        for (; y < std::min(cell_start(row, pitch_y), height); ++y) {
            std::ranges::transform(any, visible.subspan(y * across), any.begin(), std::bit_or());
        }
        for (std::int64_t x = 0; x < width;) {
            const std::uint32_t rest = any[x / 32] >> (x % 32);
            if ((rest & 1) != 0) {
                ++occupied;
                x = cell_start(cell_at(x, pitch_x) + 1, pitch_x);
            } else {
                x += rest == 0 ? 32 - (x % 32) : 1;
            }
        }
    }
    return occupied;
}

}  // namespace

Grid grid_of_size(std::int64_t width, std::int64_t height, double size) {
    return {cells_along(width, static_cast<double>(width) / size),
            cells_along(height, static_cast<double>(height) / size)};
}

Grid grid_of_count(std::int64_t width, std::int64_t height, double count) {
    const auto [shorter, longer] = std::minmax(width, height);
    const double ideal =
        std::sqrt(count * static_cast<double>(shorter) / static_cast<double>(longer));
    std::uint32_t few = cells_along(shorter, std::floor(ideal));
    // Of the two nearest grids, take the one that misses the count, and square cells, by less.
    const auto fault = [&](double across) {
        const double along = cells_along(longer, count / across);
        return std::abs(std::log(across * along / count)) +
               (aspect_weight * std::abs(std::log(across / along * count / (ideal * ideal))));
    };
    if (few < shorter && fault(few + 1) < fault(few)) {
        ++few;
    }
    const std::uint32_t many = cells_along(longer, count / few);
    return width < height ? Grid{few, many} : Grid{many, few};
}

Grid grid_of_mask(std::int64_t width, std::int64_t height, double count,
                  std::span<const std::uint32_t> visible) {
    Grid best;
    double least_error = std::numeric_limits<double>::infinity();
    double cells = count;
    for (int i = 0; i < mask_tries && least_error > mask_tolerance * count; ++i) {
        const Grid grid = grid_of_count(width, height, cells);
        const std::int64_t occupied = occupied_cells(width, height, grid, visible);
        // A mask that touches every cell, or none, leaves the grid as it is without one.
        if (i == 0 && (occupied == 0 || occupied == grid.cells())) {
            return grid;
        }
        const double error = std::abs(static_cast<double>(occupied) - count);
        if (error < least_error) {
            best = grid;
            least_error = error;
        }
        cells *= count / static_cast<double>(occupied);
    }
    return best;
}

}  // namespace windrow::detail::segment
