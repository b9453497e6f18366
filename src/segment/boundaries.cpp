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

PixelMap move_boundaries(gpu::Recorder& recorder, const BoundaryParams& params, int passes,
                         const PixelMap& colors, const Array& centers, const PixelMap& labels) {
    if (!on_gpu(recorder)) {
        PixelMap moved = colors.empty_like();
        move_boundaries_cpu(params, passes, colors, centers, labels, moved);
        return moved;
    }
    PixelMap moved = labels;
    if (labels.frame_pixels() != colors.frame_pixels()) {
        moved = colors.empty_like();
        dispatch_on_quads(recorder, "enlarge", {colors.words, moved.words, labels.words}, params);
    }
    BoundaryParams turn = params;
    for (int pass = 0; pass < passes; ++pass, turn.reversed ^= 1) {
        for (turn.phase = 0; turn.phase < 4; ++turn.phase) {
            dispatch_on_quads(recorder, "move_boundaries", {colors.words, moved.words, centers},
                              turn);
        }
    }
    return moved;
}

}  // namespace windrow::detail::segment
