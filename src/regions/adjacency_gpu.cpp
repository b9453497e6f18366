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
};

}  // namespace

gpu::Defines with_pair_hash(gpu::Defines defines) {
    defines.insert(
        defines.end(),
        {{"HASH_FIRST", hash_first}, {"HASH_SECOND", hash_second}, {"HASH_SHIFT", hash_shift}});
    return defines;
}

void count_borders_gpu(gpu::Recorder& recorder, const Regions& regions, const BorderTable& table) {
    const Array labels = regions.labels();
    const auto [height, width] = label_extent(recorder.operation(), labels);
    recorder.require_fits_binding(capacity_bytes(table.pairs));
    const Kernel kernel = gpu::builtin(recorder.device(), "regions/adjacency.wgsl", "main",
                                       with_pair_hash({{"THREADS", threads}}));
    for (const Block& block : gpu::blocks(recorder, height, {4 * width, {.after = 1}})) {
        const std::int64_t pixels = block.size() * width;
        recorder.dispatch(
            kernel, {block.with_halo(labels), table.pairs, table.lengths, table.used},
            ceil_div(pixels, threads),
            AdjacencyParams{static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(pixels),
                            static_cast<std::uint32_t>(regions.count())});
    }
}

}  // namespace windrow::detail
