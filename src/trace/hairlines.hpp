#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Whether the edge between two colours is wider here than the picture's edges are, as when a
/// hairline of a colour between theirs runs along it.
bool is_wide_edge(const Scene& scene, Cell at, Color first, Color second);

/// Closes gaps in hairlines that run between two paints. A black outline between grey and white is
/// lost wherever it mixes with the white to make the grey.
void mend_hairlines(const Scene& scene, Painting& painting);

}  // namespace windrow::detail::tracing
