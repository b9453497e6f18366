#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/shaders.hpp"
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
    gpu::require_fits_binding("region_adjacency", device,
                              std::max(capacity_bytes(table.pairs), 2 * width * 4));
    const std::int64_t band_rows = (gpu::limits(device).max_binding_bytes / (width * 4)) - 1;
    const Kernel kernel = gpu::builtin(device, "regions/adjacency.wgsl", "main");

    Batch batch(device, "region_adjacency");
    for (std::int64_t top = 0; top < height; top += band_rows) {
        const std::int64_t pixels = std::min(band_rows, height - top) * width;
        batch.dispatch(
            kernel,
            {labels.slice(top, std::min(height, top + band_rows + 1)), table.pairs, table.lengths,
             table.used},
            gpu::spread(device, ceil_div(pixels, workgroup_pixels)),
            AdjacencyParams{static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(pixels),
                            static_cast<std::uint32_t>(regions.count())});
    }
    batch.submit();
}

}  // namespace windrow::detail
