#pragma once

#include "trace/fringe.hpp"

namespace windrow::detail::tracing {

/// Finds paints for hairlines, dots and small text, which have no interior to take one from.
/// Returns the patches that no few inks explain. Every other pixel then has a candidate.
std::vector<std::vector<Cell>> find_inks(const Scene& scene, Fringe& fringe, Painting& painting);

}  // namespace windrow::detail::tracing
