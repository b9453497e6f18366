#include "core/arrays.hpp"
#include "gpu/blocks.hpp"
#include "regions/shapes.hpp"
#include "regions/tally.hpp"

namespace windrow::detail {
namespace {

struct RegionShapesParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t first_row;
    std::uint32_t rows;
    std::uint32_t regions;
    std::uint32_t lead;
};

}  // namespace

void sum_shapes_gpu(gpu::Recorder& recorder, const Regions& regions, const Extent& extent,
                    const Array& totals) {
    recorder.require_fits_binding(capacity_bytes(totals));
    const Kernel kernel = gpu::builtin(recorder.device(), "regions/shapes.wgsl", "sum",
                                       {{"AXES", extent.axes},
                                        {"COUNTERS", shape_counters(extent.axes)},
                                        {"FIRST_STEP", first_step(extent.axes)},
                                        {"TILE", tally_tile}});
    const Array labels = regions.labels().reshape({extent.rows(), extent.width});
    // A step depends on which neighbours are on the border, and so on their neighbours.
    const Reach reach = extent.axes == 2 ? Reach{2, 2} : Reach{};
    for (const Block& block : gpu::blocks(recorder, extent.rows(), {4 * extent.width, reach})) {
        recorder.dispatch(kernel, {block.with_halo(labels), totals},
                          tally_tiles(extent.width, block.size()),
                          RegionShapesParams{.width = as_u32(extent.width),
                                             .height = as_u32(extent.height),
                                             .first_row = as_u32(block.begin),
                                             .rows = as_u32(block.size()),
                                             .regions = as_u32(regions.count()),
                                             .lead = as_u32(block.lead())});
    }
}

}  // namespace windrow::detail
