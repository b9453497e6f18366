#pragma once

#include <windrow/image.hpp>

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

struct Recovery {
    Image rgba;  ///< The scene's new pixels, on its device.
    Damage damage;
    /// The pixels with that damage still in them, at the scene's size. Empty unless it is restored.
    Pixels seen;
};

/// Brings a scene of art as near to how it was drawn as its pixels alone can: shrinks it if it was
/// enlarged, and takes out blur, noise and fringes. `rgba` has the same pixels.
Recovery recover(const Image& rgba, Scene& scene);

}  // namespace windrow::detail::tracing
