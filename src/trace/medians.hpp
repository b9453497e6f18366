#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Gives each paint that has an interior the median of what was seen there, which the clipping of
/// noise at black and white does not move. Returns which flat paints
/// have none, so that their colours are still in doubt.
std::vector<std::uint8_t> take_medians(const Pixels& seen, const Damage& damage,
                                       Painting& painting);

}  // namespace windrow::detail::tracing
