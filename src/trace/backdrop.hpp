#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// What a picture's subject stands in front of.
struct Backdrop {
    Color color;               ///< Its commonest along the picture's edge.
    std::vector<bool> paints;  ///< Whether each paint is part of it, wherever that paint is.
    double share_of_edge = 0;
};

/// Follows one colour, or shading that is as smooth as a quadratic, from the picture's edge
/// inwards. It has no paints if the edge is transparent, or if no such thing takes up a third of
/// it.
Backdrop find_backdrop(const Scene& scene, const Painting& painting);

}  // namespace windrow::detail::tracing
