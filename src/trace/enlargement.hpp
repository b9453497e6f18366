#pragma once

#include <optional>

#include "trace/scene.hpp"

// An enlarged picture holds no more than the small one did, and is traced better at that size.
namespace windrow::detail::tracing {

/// Empty if the picture is best traced at its own size. `blur` is that of measure_blur().
std::optional<Enlargement> find_enlargement(const Pixels& pixels, float blur);

Pixels shrink(const Pixels& pixels, const Enlargement& enlargement);

/// Takes paths that were traced from shrink() to the drawing's own size.
void enlarge_paths(const Enlargement& enlargement, Drawing& drawing);

}  // namespace windrow::detail::tracing
