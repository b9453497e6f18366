#include "segment/boundaries.hpp"

#include "core/arithmetic.hpp"
#include "core/blocks.hpp"
#include "gpu/durations.hpp"
#include "segment/tuning.hpp"

namespace windrow::detail::segment {
namespace {

/// Of a tile's pass on an H100, if all its pixels lie on boundaries. Most take half of this.
constexpr double tile_pass_seconds = 35e-9;

/// As tile_of() of the shader lays them out.
std::int64_t boundary_tiles(const BoundaryParams& params) {
    return ceil_div(params.width, (2 * quads_across) - (std::int64_t{8} * params.passes)) *
           ceil_div(params.height, params.tile_height - (4 * params.passes)) * params.frames;
}

void move_boundaries_gpu(gpu::Recorder& recorder, BoundaryParams params, int passes,
                         const PixelMap& colors, const Array& centers, const PixelMap& labels,
                         const PixelMap& moved) {
    static const gpu::Defines defines = with_layout({{"GROUP_THREADS", group_threads},
                                                     {"QUADS_ACROSS", quads_across},
                                                     {"QUADS_DOWN", quads_down},
                                                     {"MOST_PASSES", finer_passes}});
    params.passes = passes;
    params.enlarges = labels.frame_pixels() != colors.frame_pixels() ? 1 : 0;
    do {
        params.tile_height += 2 * group_threads / quads_across;
    } while (params.tile_height < 2 * quads_down && boundary_tiles(params) > tiles_at_once);

    const Kernel kernel =
        gpu::builtin(recorder.device(), "segment/boundaries.wgsl", "move_boundaries", defines);
    const double seconds = passes * tile_pass_seconds;
    const auto most = static_cast<std::int64_t>(gpu::longest_dispatch_seconds / seconds);
    for (const Block& tiles : partition(boundary_tiles(params), most)) {
        params.first_tile = as_u32(tiles.begin);
        recorder.dispatch(kernel, {colors.words, labels.words, centers, moved.words}, tiles.size(),
                          params, seconds * static_cast<double>(tiles.size()));
    }
}

}  // namespace

PixelMap move_boundaries(gpu::Recorder& recorder, const BoundaryParams& params, int passes,
                         const PixelMap& colors, const Array& centers, const PixelMap& labels) {
    PixelMap moved = colors.empty_like();
    if (on_gpu(recorder)) {
        move_boundaries_gpu(recorder, params, passes, colors, centers, labels, moved);
    } else {
        move_boundaries_cpu(params, passes, colors, centers, labels, moved);
    }
    return moved;
}

}  // namespace windrow::detail::segment
