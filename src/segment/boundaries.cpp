#include "segment/boundaries.hpp"

#include "core/arithmetic.hpp"

namespace windrow::detail::segment {
namespace {

/// As in boundaries.wgsl: a thread for each 2x2 block, in workgroups of 32x8.
std::int64_t block_workgroups(const Plane& plane) {
    return ceil_div(plane.width, 64) * ceil_div(plane.height, 16) * plane.frames;
}

}  // namespace

void move_boundaries(Queue& queue, const BoundaryParams& params, const Plane& colors,
                     const Array& centers, const Plane& labels) {
    if (!queue.on_gpu()) {
        move_boundaries_cpu(params, colors, centers, labels);
        return;
    }
    for (BoundaryParams turn = params; turn.phase < 4; ++turn.phase) {
        queue.dispatch("segment/boundaries.wgsl", "move_boundaries",
                       {colors.words, labels.words, centers}, block_workgroups(labels), turn);
    }
}

Plane enlarge(Queue& queue, const Plane& labels, const Plane& colors) {
    Plane fine = colors.empty_like();
    if (queue.on_gpu()) {
        queue.dispatch("segment/boundaries.wgsl", "enlarge",
                       {colors.words, fine.words, labels.words}, block_workgroups(fine),
                       BoundaryParams{fine.width, fine.height, fine.frames});
    } else {
        enlarge_cpu(labels, colors, fine);
    }
    return fine;
}

}  // namespace windrow::detail::segment
