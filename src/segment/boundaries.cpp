#include "segment/boundaries.hpp"

#include "core/arithmetic.hpp"
#include "segment/defines.hpp"
#include "segment/tuning.hpp"

namespace windrow::detail::segment {
namespace {

/// With a thread for each quad.
void dispatch_on_quads(Queue& queue, std::string_view entry_point, std::vector<Array> arrays,
                       const BoundaryParams& params) {
    static const gpu::Defines defines =
        with_layout({{"QUADS_ACROSS", quads_across}, {"QUADS_DOWN", quads_down}});
    queue.dispatch("segment/boundaries.wgsl", entry_point, std::move(arrays),
                   ceil_div(params.width, 2 * quads_across) *
                       ceil_div(params.height, 2 * quads_down) * params.frames,
                   params, defines);
}

}  // namespace

void move_boundaries(Queue& queue, const BoundaryParams& params, const PixelMap& colors,
                     const Array& centers, const PixelMap& labels) {
    if (!queue.on_gpu()) {
        move_boundaries_cpu(params, colors, centers, labels);
        return;
    }
    for (BoundaryParams turn = params; turn.phase < 4; ++turn.phase) {
        dispatch_on_quads(queue, "move_boundaries", {colors.words, labels.words, centers}, turn);
    }
}

PixelMap enlarge(Queue& queue, const PixelMap& labels, const PixelMap& colors) {
    PixelMap fine = colors.empty_like();
    if (queue.on_gpu()) {
        dispatch_on_quads(queue, "enlarge", {colors.words, fine.words, labels.words},
                          BoundaryParams{fine.width, fine.height, fine.frames});
    } else {
        enlarge_cpu(labels, colors, fine);
    }
    return fine;
}

}  // namespace windrow::detail::segment
