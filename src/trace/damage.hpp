#pragma once

#include "trace/scene.hpp"

// What has happened to a drawing since it was drawn, from a sample of its pixels.
namespace windrow::detail::tracing {

/// The standard deviation of the noise in plain areas, in levels.
float measure_grain(const Pixels& pixels);

/// The same for the finest detail on blurred edges, where blur itself leaves none.
float measure_ringing(const Pixels& pixels);

/// The same for the steps between the blocks of a JPEG, which blur before it does not hide. 0 if no
/// blocks show.
float measure_blocking(const Pixels& pixels);

/// The standard deviation of the Gaussian that has spread the edges, in pixels: below 0.35 for
/// crisp ones. Soft shadows beside crisp edges do not count, and nor does a glow.
float measure_blur(const Pixels& pixels, float grain);

/// The usual blur of edges that a resampler has spread, each by a different amount. 0 if they are
/// spread evenly, as by a lens.
float measure_resampling(const Pixels& pixels);

/// Whether hue changes more slowly than lightness, as where JPEG has halved its resolution.
bool has_soft_chroma(const Pixels& pixels);

}  // namespace windrow::detail::tracing
