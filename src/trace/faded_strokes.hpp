#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Gives the stretches of a thin stroke whose hue JPEG has rounded away the paint of the rest.
void mend_faded_strokes(Painting& painting);

}  // namespace windrow::detail::tracing
