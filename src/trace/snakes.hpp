#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Moves the edges of a painting, and corrects its flat colours, until the drawing matches
/// `seen` through its damage. Sets Painting::edge_points. `scene` holds the picture that was
/// painted.
void fit_edges(const Scene& scene, const Pixels& seen, const Damage& damage, Painting& painting);

}  // namespace windrow::detail::tracing
