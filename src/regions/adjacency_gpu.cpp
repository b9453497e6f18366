#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/bands.hpp"
#include "regions/adjacency.hpp"
#include "regions/labels.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t workgroup_pixels = 256;

struct AdjacencyParams {
    std::uint32_t width;
    std::uint32_t pixels;
    std::uint32_t regions;
};

}  // namespace

void count_borders_gpu(const Regions& regions, const BorderTable& table) {
    const Array labels = regions.labels();
    const Device device = labels.device();
    const auto [height, width] = label_extent("region_adjacency", labels);
    gpu::require_fits_binding("region_adjacency", device, capacity_bytes(table.pairs));
    const Kernel kernel = gpu::builtin(device, "regions/adjacency.wgsl", "main");

    Batch batch(device, "region_adjacency");
    for (const gpu::Band& band :
         gpu::bands("region_adjacency", device, height, 4 * width, {.below = 1})) {
        const std::int64_t pixels = band.rows() * width;
        batch.dispatch(
            kernel, {band.with_halo(labels), table.pairs, table.lengths, table.used},
            gpu::spread(device, ceil_div(pixels, workgroup_pixels)),
            AdjacencyParams{static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(pixels),
                            static_cast<std::uint32_t>(regions.count())});
    }
    gpu::submit_soon(batch);
}

}  // namespace windrow::detail
