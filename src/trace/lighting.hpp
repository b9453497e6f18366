#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// How unevenly a page of dark ink on light paper was lit.
class Lighting {
public:
    explicit Lighting(const Pixels& pixels);

    /// The pixel, or the nearest one, as it would be where the light is brightest.
    [[nodiscard]] Color evened(const Pixels& pixels, Cell at) const;
    /// From 0 for paper, or nothing, to 1 for black.
    [[nodiscard]] float darkness(const Pixels& pixels, Cell at) const;

private:
    int side_;  ///< Of the squares that have a gain each.
    Field<float> gains_;
    float paper_ = 255;
};

}  // namespace windrow::detail::tracing
