#include "segment/boundaries.hpp"

#include "core/arithmetic.hpp"
#include "segment/tuning.hpp"

namespace windrow::detail::segment {
namespace {

/// With a thread for each quad.
void dispatch_on_quads(gpu::Recorder& recorder, std::string_view entry_point,
                       std::vector<Array> arrays, const BoundaryParams& params) {
    static const gpu::Defines defines =
        with_layout({{"QUADS_ACROSS", quads_across}, {"QUADS_DOWN", quads_down}});
    dispatch_shader(recorder, "segment/boundaries.wgsl", entry_point, std::move(arrays),
                    ceil_div(params.width, 2 * quads_across) *
                        ceil_div(params.height, 2 * quads_down) * params.frames,
                    params, defines);
}

}  // namespace

void move_boundaries(gpu::Recorder& recorder, const BoundaryParams& params, const PixelMap& colors,
                     const Array& centers, const PixelMap& labels) {
    if (!on_gpu(recorder)) {
        move_boundaries_cpu(params, colors, centers, labels);
        return;
    }
    for (BoundaryParams turn = params; turn.phase < 4; ++turn.phase) {
        dispatch_on_quads(recorder, "move_boundaries", {colors.words, labels.words, centers}, turn);
    }
}

PixelMap enlarge(gpu::Recorder& recorder, const PixelMap& labels, const PixelMap& colors) {
    PixelMap fine = colors.empty_like();
    if (on_gpu(recorder)) {
        dispatch_on_quads(recorder, "enlarge", {colors.words, fine.words, labels.words},
                          BoundaryParams{fine.width, fine.height, fine.frames});
    } else {
        enlarge_cpu(labels, colors, fine);
    }
    return fine;
}

}  // namespace windrow::detail::segment
