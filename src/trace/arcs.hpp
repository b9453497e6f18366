#pragma once

#include <windrow/trace.hpp>

// Arcs and cubics in each other's terms, for formats that have only one of them.
namespace windrow::detail::tracing {

/// With cubics in place of arcs, from which they stray by under five millionths of the radius.
Contour without_arcs(const Contour& contour);

/// With runs of tangent arcs in place of cubics, from which they stray by at most `tolerance`.
Contour without_cubics(const Contour& contour, double tolerance);

}  // namespace windrow::detail::tracing
