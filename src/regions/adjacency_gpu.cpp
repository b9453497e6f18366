#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/blocks.hpp"
#include "regions/adjacency.hpp"
#include "regions/labels.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t threads = 256;

struct AdjacencyParams {
    std::uint32_t width;
    std::uint32_t pixels;
    std::uint32_t regions;
    std::uint32_t spacing;
};

}  // namespace

void count_borders_gpu(gpu::Recorder& recorder, const Regions& regions, const BorderTable& table) {
    const Array labels = regions.labels();
    const auto [height, width] = label_extent(recorder.operation(), labels);
    recorder.require_fits_binding(capacity_bytes(table.pairs));
    const Kernel kernel = gpu::builtin(recorder.device(), "regions/adjacency.wgsl", "main",
                                       with_border_table({{"THREADS", threads}}));
    for (const Block& block : gpu::blocks(recorder, height, {4 * width, {.after = 1}})) {
        const std::int64_t pixels = block.size() * width;
        recorder.dispatch(
            kernel, {block.with_halo(labels), table.pairs, table.lengths, table.used},
            ceil_div(pixels, threads),
            AdjacencyParams{as_u32(width), as_u32(pixels), as_u32(regions.count()), table.spacing});
    }
}

}  // namespace windrow::detail
