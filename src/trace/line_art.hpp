#pragma once

#include "trace/scene.hpp"

// One ink on one paper.
namespace windrow::detail::tracing {

/// Whether a painting uses exactly two paints, both flat.
bool has_two_tones(const Painting& painting);

/// Whether a painting of a grainy picture is in truth paper and ink, which noise and uneven light
/// have turned into more paints.
bool is_scan(const Scene& scene, const Painting& painting);

/// Evens out the light in the scene's pixels, and gives each of them the paper or the ink.
Painting paint_scan(Scene& scene);

}  // namespace windrow::detail::tracing
