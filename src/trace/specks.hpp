#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Gives each small face to its neighbours, unless that adds more squared error than `price`. A
/// mixture of the neighbours counts as no error, so what antialiasing left behind goes, and a true
/// dot stays. Returns whether any went.
bool remove_specks(const Scene& scene, double price, Painting& painting);

/// Where a paint is one pixel thin between two others, and a mixture of those would look the same,
/// it is their antialiasing, and goes to them.
void remove_slivers(const Scene& scene, Painting& painting);

}  // namespace windrow::detail::tracing
