#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/blocks.hpp"
#include "regions/adjacency.hpp"
#include "regions/labels.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t adjacency_threads = 256;

struct AdjacencyParams {
    std::array<std::uint32_t, 4> weights;
    std::uint32_t width;
    std::uint32_t pixels;
    std::uint32_t regions;
    std::uint32_t spacing;
    std::uint32_t height;
    std::uint32_t first_row;
    std::array<std::uint32_t, 2> padding;
};

}  // namespace

void count_borders_gpu(gpu::Recorder& recorder, const Regions& regions, const FaceWeights& weights,
                       const BorderTable& table) {
    const Extent extent = any_label_extent(recorder.operation(), regions.labels());
    const std::int64_t width = extent.width;
    const Array labels = regions.labels().reshape({extent.rows(), width});
    const Reach reach{.after = extent.depth > 1 ? extent.height : 1};
    recorder.require_fits_binding(capacity_bytes(table.pairs));
    const Kernel kernel =
        gpu::builtin(recorder.device(), "regions/adjacency.wgsl", "main",
                     with_border_table({{"THREADS", adjacency_threads}, {"AXES", extent.axes}}));
    for (const Block& block : gpu::blocks(recorder, extent.rows(), {4 * width, reach})) {
        const std::int64_t pixels = block.size() * width;
        recorder.dispatch(kernel, {block.with_halo(labels), table.pairs, table.lengths, table.used},
                          ceil_div(pixels, adjacency_threads),
                          AdjacencyParams{{weights[0], weights[1], weights[2]},
                                          as_u32(width),
                                          as_u32(pixels),
                                          as_u32(regions.count()),
                                          table.spacing,
                                          as_u32(extent.height),
                                          as_u32(block.begin)});
    }
}

}  // namespace windrow::detail
