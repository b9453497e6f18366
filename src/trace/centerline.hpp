#pragma once

#include <functional>

#include "trace/palette.hpp"
#include "trace/stacking.hpp"

namespace windrow::detail::tracing {

using Outline = std::function<PlanarMap(const Painting&, Coloring)>;

/// A path of strokes for each colour and width. Areas that no pen stroke describes stay filled, and
/// a note says so. Paths of one colour follow each other.
std::vector<Path> centerline_paths(const Scene& scene, Painting painting, Coloring coloring,
                                   const Outline& outline, std::vector<std::string>& notes);

}  // namespace windrow::detail::tracing
