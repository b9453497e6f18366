#pragma once

#include "trace/borders.hpp"
#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// The curves of each chain, which both of its faces use. `tolerance` is in pixels.
std::vector<Contour> fit_chains(const Scene& scene, const Painting& painting,
                                const Borders& borders, double tolerance);

/// Each chain exactly as it runs between the pixels.
std::vector<Contour> square_chains(const Borders& borders);

}  // namespace windrow::detail::tracing
