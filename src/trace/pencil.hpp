#pragma once

#include <optional>

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Whole strokes in one ink, if the picture is a drawing in pencil, chalk or crayon on light paper.
/// It then redraws the scene's pixels in that ink and the paper. Otherwise it changes nothing.
std::optional<Painting> paint_pencil(Scene& scene);

}  // namespace windrow::detail::tracing
