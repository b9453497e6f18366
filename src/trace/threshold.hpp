#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Ink where the picture is darker than TraceOptions::threshold, and paper elsewhere. It redraws
/// the scene's pixels in those two, antialiased so that edges lie where the threshold is crossed.
Painting paint_by_threshold(Scene& scene, double threshold);

}  // namespace windrow::detail::tracing
