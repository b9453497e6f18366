#include "core/arithmetic.hpp"
#include "core/images.hpp"
#include "gpu/blocks.hpp"
#include "trace/pixels.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr std::int64_t workgroup_threads = 256;

struct TracePixelsParams {
    std::uint32_t width;
    std::uint32_t source_rows;
    std::uint32_t first_row;
    std::uint32_t end_row;
    std::uint32_t most_step;
    std::uint32_t most_bend;
};

/// Makes one word for each pixel, from the rows within `reach` of it.
void for_each_pixel(gpu::Recorder& recorder, std::string_view entry_point, const Raster& source,
                    std::int64_t reach, Calmness calmness, const Array& results) {
    const std::int64_t width = source.extent.width;
    const gpu::Demand each_row{.item_bytes = std::max(source.row_bytes(), 4 * width),
                               .reach = {reach, reach}};
    const std::vector<Block> blocks = gpu::blocks(recorder, source.extent.height, each_row);
    const Kernel kernel = gpu::builtin(recorder.device(), "trace/pixels.wgsl", entry_point,
                                       gpu::with_samples(source, {{"THREADS", workgroup_threads}}));
    for (const Block& block : blocks) {
        recorder.dispatch(
            kernel, {block.with_halo(source.samples), block.of(results)},
            ceil_div(width * block.size(), workgroup_threads),
            TracePixelsParams{as_u32(width), as_u32(block.size_with_halo()), as_u32(block.lead()),
                              as_u32(block.lead() + block.size()), calmness.most_step,
                              calmness.most_bend});
    }
}

}  // namespace

void to_rgba8_gpu(gpu::Recorder& recorder, const Image& image, const Image& rgba) {
    for_each_pixel(recorder, "to_rgba8", raster_of(image), 0, {}, raster_of(rgba).samples);
}

void calm_mask_gpu(gpu::Recorder& recorder, const Image& rgba, Calmness calmness,
                   const Array& mask) {
    for_each_pixel(recorder, "calm_mask", raster_of(rgba), 1, calmness, mask);
}

}  // namespace windrow::detail::tracing
