#pragma once

#include "trace/palette.hpp"

namespace windrow::detail::tracing {

/// Gives each shape of fewer pixels than `min_area`, the smallest first, to the neighbour that it
/// shares the longest border with. A shape is a connected area of one fill, or of none.
void enforce_min_area(const Coloring& coloring, double min_area, Painting& painting);

}  // namespace windrow::detail::tracing
