#pragma once

#include "regions/borders.hpp"

namespace windrow::detail::planar {

/// For each chain, its two ends and the corners between them. A ring's ends are the same point.
struct Polylines {
    std::vector<Cell> points;
    std::vector<std::size_t> starts{0};  ///< Of each chain, and the end.

    [[nodiscard]] std::span<const Cell> of(std::size_t chain) const {
        return std::span(points).subspan(starts[chain], starts[chain + 1] - starts[chain]);
    }
};

/// With a point wherever a chain turns.
Polylines exact_polylines(const Borders& borders);

/// Leaves out corners, as far as every line stays within `tolerance` of where it was and none
/// comes to touch, cross or pass over another. The borders must have been walked without joins.
Polylines simplified(const Polylines& exact, const Borders& borders, Cell size, double tolerance);

}  // namespace windrow::detail::planar
