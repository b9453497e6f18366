#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// The price of a region in the soft shading of art, for shade_areas().
inline double shading_price(const Scene& scene) {
    return (1500 + (300 * scene.noise)) * square(scene.coarseness);
}

/// Finds the paints of art from its calm areas, which antialiasing does not reach, and labels
/// those. `areas` numbers them from 1 to `count`. Flat paints come in order of their largest area.
Painting paint_interiors(const Scene& scene, const Labels& areas, std::uint32_t count);

}  // namespace windrow::detail::tracing
