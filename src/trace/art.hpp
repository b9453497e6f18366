#pragma once

#include <optional>
#include <windrow/image.hpp>

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Paints the drawing behind a picture of art or line art, and settles an automatic preset. The
/// scene becomes that of the drawing, which is smaller if the picture was enlarged. Empty, with the
/// scene as it was, if the preset is automatic and the picture a photo.
std::optional<Painting> paint_drawing(const Image& rgba, Scene& scene, TracePreset& preset);

}  // namespace windrow::detail::tracing
