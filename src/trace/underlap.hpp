#pragma once

#include <span>

#include "trace/paint.hpp"

namespace windrow::detail::tracing {

/// Tells where a shape may reach without showing: under the faces that are painted over it.
struct Cover {
    const Labels& faces;
    std::span<const std::uint32_t> ranks;  ///< Of each face, in the order of painting.
    std::uint32_t own_face;                ///< Which it may overlap, or `none`.
    std::uint32_t lowest_hiding_rank;

    [[nodiscard]] bool hides(Point at) const;
};

enum class Reach {
    outwards,  ///< Under the neighbours on the left of the border.
    inwards,   ///< Just short of the border, under the faces on its right.
};

/// A few lines to stand for a hidden stretch of a shape's border. They have the same ends, unless
/// the stretch is a whole ring.
Contour underlap(const Contour& border, bool ring, Reach reach, const Cover& cover);

}  // namespace windrow::detail::tracing
