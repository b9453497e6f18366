#pragma once

#include "trace/legs.hpp"

namespace windrow::detail::tracing {

/// A chain's samples, and the legs that were fitted to them.
struct Sketch {
    std::vector<Sample> samples;
    std::vector<Leg> legs;
};

/// Joins the legs of an open chain into curves between two pinned ends.
Contour join_legs(const Sketch& sketch, Point start, Point end);
Contour join_ring_legs(const Sketch& sketch);

}  // namespace windrow::detail::tracing
