#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Closes gaps in hairlines that run between two paints. A black outline between grey and white is
/// lost wherever it mixes with the white to make the grey.
void mend_hairlines(const Scene& scene, Painting& painting);

}  // namespace windrow::detail::tracing
