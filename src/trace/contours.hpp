#pragma once

#include "trace/geometry.hpp"

// Plain geometry of curves. A Contour here may be open: one chain, or part of an outline.
namespace windrow::detail::tracing {

inline Curve line_to(Point end) { return {CurveKind::line, end}; }
inline Point end_of(const Contour& contour) {
    return contour.curves.empty() ? contour.start : contour.curves.back().end;
}

/// The arc from `start` that turns by `sweep`, clockwise if that is positive.
Curve arc_to(Point start, Point end, double sweep);
/// How far an arc turns.
double sweep_of(Point start, const Curve& arc);

struct Place {
    Point at;
    Point tangent;  ///< Of unit length.
};

/// From t = 0 at `start` to 1 at the curve's end.
Place place_on(Point start, const Curve& curve, double t);
/// At least the curve's length, and not much more.
double rough_length(Point start, const Curve& curve);

/// Adds a contour that starts where `contour` ends, or that ends there if it is to be reversed.
void append(Contour& contour, const Contour& more, bool reversed);

/// Makes one of neighbouring lines that are in line, and of arcs of one circle, in a closed
/// contour.
void join_continuations(Contour& contour, double tolerance);

}  // namespace windrow::detail::tracing
