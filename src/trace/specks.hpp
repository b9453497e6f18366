#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Gives each small face to its neighbours, unless that adds more squared error than `price`. A
/// mixture of the neighbours counts as no error, so what antialiasing left behind goes, and a true
/// dot stays.
void remove_specks(const Scene& scene, double price, Painting& painting);

}  // namespace windrow::detail::tracing
