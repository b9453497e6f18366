#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Takes out the paints that a damaged picture gives no proof of, and labels their pixels again:
/// those all but equal to a larger one, and those seen only along edges, as mixtures of others.
void weed_paints(const Scene& scene, Painting& painting);

}  // namespace windrow::detail::tracing
