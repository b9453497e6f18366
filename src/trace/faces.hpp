#pragma once

#include "trace/field.hpp"

namespace windrow::detail::tracing {

/// The connected areas of equal labels. Unlike connected_components(), areas join across a corner
/// wherever that cuts no other such join, so that a slanted hairline is one face and the faces
/// still form a planar map.
struct Faces {
    Labels map;
    std::vector<std::uint32_t> labels;  ///< Of each face.
    std::vector<std::uint32_t> areas;   ///< In pixels.
};

Faces find_faces(const Labels& labels);

/// Which two pixels, if any, touch only at this corner and are joined through it.
Diagonal joined_diagonal(const Labels& labels, Cell corner);

}  // namespace windrow::detail::tracing
