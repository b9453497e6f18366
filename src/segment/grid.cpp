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

/// Of the logarithm of a side, which then is as exact as a double.
constexpr int side_halvings = 64;

std::uint32_t cells_along(std::int64_t pixels, double wanted) {
    return std::lround(std::clamp(wanted, 1., static_cast<double>(pixels)));
}

/// Of the cells along a row, those that hold a pixel whose bit is set.
std::int64_t occupied_in_row(const std::vector<std::uint32_t>& bits, std::int64_t width,
                             std::uint32_t pitch) {
    std::int64_t occupied = 0;
    for (std::int64_t x = 0; x < width;) {
        const std::uint32_t rest = bits[x / 32] >> (x % 32);
        if ((rest & 1) != 0) {
            ++occupied;
            x = cell_start(cell_at(x, pitch) + 1, pitch);
        } else {
            x += rest == 0 ? 32 - (x % 32) : 1;
        }
    }
    return occupied;
}

std::int64_t occupied_cells(const std::array<std::int64_t, 3>& sides, const Grid& grid,
                            std::span<const std::uint32_t> visible) {
    const auto [width, height, depth] = sides;
    const std::int64_t across = ceil_div(width, 32);
    const auto start = [](std::int64_t cell, std::int64_t pixels, std::int64_t cells) {
        return std::min(cell_start(cell, pitch_of(pixels, cells)), pixels);
    };
    std::vector<std::uint32_t> any(across);
    std::int64_t occupied = 0;
    for (std::int64_t index = 0; index < std::int64_t{grid.slices} * grid.rows; ++index) {
        const std::int64_t slice = index / grid.rows;
        const std::int64_t top = start(index % grid.rows, height, grid.rows);
        const std::int64_t bottom = start((index % grid.rows) + 1, height, grid.rows);
        std::ranges::fill(any, 0);
        for (std::int64_t z = start(slice, depth, grid.slices);
             z < start(slice + 1, depth, grid.slices); ++z) {
            for (std::int64_t y = top; y < bottom; ++y) {
                std::ranges::transform(any, visible.subspan(((z * height) + y) * across),
                                       any.begin(), std::bit_or());
            }
        }
        occupied += occupied_in_row(any, width, pitch_of(width, grid.columns));
    }
    return occupied;
}

/// Tries grids of grid_of(cells) until about `count` of the cells are occupied.
Grid fit_to_mask(const std::array<std::int64_t, 3>& sides, double count,
                 std::span<const std::uint32_t> visible,
                 const std::function<Grid(double)>& grid_of) {
    Grid best;
    double least_error = std::numeric_limits<double>::infinity();
    double cells = count;
    for (int i = 0; i < mask_tries && least_error > mask_tolerance * count; ++i) {
        const Grid grid = grid_of(cells);
        const std::int64_t occupied = occupied_cells(sides, grid, visible);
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

/// How many cubes of this side lie along an axis.
double ideal_cells(const Box& box, std::size_t axis, double side) {
    const auto pixels = static_cast<double>(box.sides[axis]);
    return std::clamp(pixels * (box.spacing[axis] / side), 1., pixels);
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
    return fit_to_mask({width, height, 1}, count, visible,
                       [&](double cells) { return grid_of_count(width, height, cells); });
}

double side_of_cells(const Box& box, double cells) {
    // Axes of one pixel have no say, whatever their spacing.
    double low = std::numeric_limits<double>::max();
    double high = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (box.sides[axis] > 1 || box.pixels() == 1) {
            low = std::min(low, box.spacing[axis]);
            high = std::max(high, box.spacing[axis] * static_cast<double>(box.sides[axis]));
        }
    }
    for (int halving = 0; halving < side_halvings; ++halving) {
        const double side = std::sqrt(low) * std::sqrt(high);
        const double fit =
            ideal_cells(box, 0, side) * ideal_cells(box, 1, side) * ideal_cells(box, 2, side);
        (fit > cells ? low : high) = side;
    }
    return high;
}

Grid grid_of_side(const Box& box, double side) {
    const auto along = [&](std::size_t axis) {
        return cells_along(box.sides[axis], ideal_cells(box, axis, side));
    };
    return {along(0), along(1), along(2)};
}

Grid grid_within_count(const Box& box, double count) {
    count = std::clamp(std::floor(count), 1., static_cast<double>(box.pixels()));
    const double side = side_of_cells(box, count);
    const std::array ideal{ideal_cells(box, 0, side), ideal_cells(box, 1, side),
                           ideal_cells(box, 2, side)};
    Grid best{1, 1};
    double least_fault = std::numeric_limits<double>::infinity();
    // Two axes round either way, and the third takes as many as are left.
    for (std::size_t option = 0; option < 12; ++option) {
        const std::size_t last = option / 4;
        std::array<std::uint32_t, 3> cells{};
        double others = 1;
        for (const std::size_t i : {0U, 1U}) {
            const std::size_t axis = (last + 1 + i) % 3;
            const bool up = ((option >> i) & 1) != 0;
            cells[axis] = cells_along(box.sides[axis], std::floor(ideal[axis]) + (up ? 1 : 0));
            others *= cells[axis];
        }
        cells[last] = cells_along(box.sides[last], std::floor(count / others));
        double fault = 1 - (others * cells[last] / count);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const double ratio = cells[axis] / ideal[axis];
            fault += aspect_weight * (std::max(ratio, 1 / ratio) - 1);
        }
        if (others <= count && fault < least_fault) {
            best = {cells[0], cells[1], cells[2]};
            least_fault = fault;
        }
    }
    return best;
}

Grid grid_of_mask(const Box& box, double count, std::span<const std::uint32_t> visible) {
    return fit_to_mask(box.sides, count, visible,
                       [&](double cells) { return grid_within_count(box, cells); });
}

}  // namespace windrow::detail::segment
