#pragma once

#include <cstdint>

#include "segment/plane.hpp"
#include "segment/queue.hpp"

// Moves the boundaries between connected labels a pixel at a time, from coarse to fine, after Yao,
// Boben, Fidler and Urtasun, "Real-Time Coarse-to-Fine Topologically Preserving Segmentation",
// 2015.
namespace windrow::detail::segment {

/// In a pass, each pixel weighs one rival: the first other label among its four neighbours. It
/// moves if that costs less and its 3x3 neighbourhood shows that its own label stays connected
/// without it. The four places of a 2x2 block take turns, so no two pixels that move together see
/// each other.
struct BoundaryParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t frames;
    std::uint32_t labels;  ///< The centres of each frame.
    std::uint32_t scale;   ///< How many times the plane has doubled since the centres were placed.
    std::int32_t gain;     ///< See gain_shift.
    std::int32_t reach;    ///< Offsets from a centre are clamped to this, in sixteenths of a pixel.
    std::int32_t
        edge_cost;  ///< Of a differing neighbour: four of these, or three for a diagonal one.
    std::uint32_t
        reversed;  ///< Whether rivals are sought below, right, left and above, in that order.
    std::uint32_t phase;  ///< On a GPU, the place in the block.
    std::array<std::uint32_t, 2> padding;
};

void move_boundaries(Queue& queue, const BoundaryParams& params, const Plane& colors,
                     const Array& centers, const Plane& labels);

/// Labels for the plane `colors`, which is twice as fine. Its masked pixels get 0.
Plane enlarge(Queue& queue, const Plane& labels, const Plane& colors);

void move_boundaries_cpu(const BoundaryParams& params, const Plane& colors, const Array& centers,
                         const Plane& labels);
void enlarge_cpu(const Plane& coarse, const Plane& colors, const Plane& fine);

}  // namespace windrow::detail::segment
