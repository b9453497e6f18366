#pragma once

#include "trace/calipers.hpp"
#include "trace/skeleton.hpp"

namespace windrow::detail::tracing {

struct Stroke {
    Contour contour;
    double width = 0;
    double length = 0;
};

/// The pen's moves that drew a skeleton's branches. They go straight on through junctions, and
/// those that end at one touch the others. `tolerance` is that of the curves, in pixels.
std::vector<Stroke> find_strokes(const Skeleton& skeleton, const Calipers& calipers,
                                 double tolerance);

}  // namespace windrow::detail::tracing
