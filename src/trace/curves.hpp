#pragma once

#include "trace/pieces.hpp"

namespace windrow::detail::tracing {

/// A chain's samples, and the pieces that were fitted to them.
struct Sketch {
    std::vector<Sample> samples;
    std::vector<Piece> pieces;
};

/// Joins the pieces of an open chain into curves between two pinned ends.
Contour join_pieces(const Sketch& sketch, Point start, Point end);
Contour join_ring_pieces(const Sketch& sketch);

}  // namespace windrow::detail::tracing
