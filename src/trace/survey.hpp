#pragma once

#include "trace/scene.hpp"

// What kind of picture this is, from a sample of its pixels.
namespace windrow::detail::tracing {

/// Sets the scene's noise and softness.
void survey_edges(Scene& scene);

/// Whether even its plain areas are noisy, as in a scan.
bool has_grain(const Pixels& pixels);

/// Whether it is made of hard squares: enlarged by any factor, or a small sprite in few colours.
bool is_pixel_art(const Pixels& pixels);

/// Whether a few colours, however noisy, make up most of the areas that are not edges.
bool has_main_colors(const Pixels& pixels);

/// Whether much of it is texture or uneven shading, which neither flat colours nor gradients
/// explain.
bool is_photo(const Pixels& pixels);

}  // namespace windrow::detail::tracing
