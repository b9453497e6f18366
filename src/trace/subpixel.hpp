#pragma once

#include "trace/borders.hpp"
#include "trace/legs.hpp"
#include "trace/scene.hpp"

namespace windrow::detail::tracing {

struct EdgePoint {
    Point at;
    Crack crack = no_crack;
    double contrast = 0;
    double residual = 0;  ///< What the paints leave unexplained there, in levels.
};

struct EdgeReadings {
    std::vector<EdgePoint> points;
    bool jagged = false;  ///< Whether it is a staircase without antialiasing.
};

/// Where the edge passes the cracks of a chain that is not on the frame.
EdgeReadings read_edge(const Scene& scene, const Painting& painting, const Chain& chain,
                       std::span<const std::uint8_t> steps);

/// Points on the true edge along a chain that is not on the frame, from its antialiasing. An open
/// chain's samples start and end at its junctions. `tolerance` is that of a crisp, strong edge.
std::vector<Sample> sample_edge(const Scene& scene, const Painting& painting, const Chain& chain,
                                std::span<const std::uint8_t> steps, double tolerance);

}  // namespace windrow::detail::tracing
