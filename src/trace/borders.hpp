#pragma once

#include "regions/borders.hpp"
#include "trace/faces.hpp"

namespace windrow::detail::tracing {

using planar::backwards, planar::right_pixel;
using planar::Borders, planar::Chain, planar::Junction, planar::Loop, planar::Side;

/// `faces` are those of `labels`.
inline Borders find_borders(const Labels& labels, const Faces& faces) {
    return planar::walk_borders({labels.width, labels.height, faces.map.values.data()},
                                [&](Cell corner) { return joined_diagonal(labels, corner); });
}

}  // namespace windrow::detail::tracing
