#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "gpu/blocks.hpp"
#include "tiles/yuv.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t yuv_threads = 256;
constexpr std::int64_t thread_pixels = 4;

struct YuvParams {
    std::array<std::int32_t, 4> u_gain;
    std::array<std::int32_t, 4> v_gain;
    std::array<std::int32_t, 4> bias;
    std::int32_t luma_gain;
    std::uint32_t shift;
    std::uint32_t sample_shift;
    std::uint32_t width;
    std::array<std::uint32_t, 2> chroma_size;
    std::uint32_t first_row;
    std::uint32_t first_column;
    std::uint32_t pixel_count;
    std::uint32_t first_chroma_row;
    std::uint32_t luma_skip;
    std::uint32_t chroma_skip;
    std::uint32_t rgb_skip;
    std::uint32_t unused;
    std::array<std::uint32_t, 2> unused_pair;
};

gpu::AlignedBinding pixels_of(const Raster& raster, std::int64_t begin, std::int64_t end) {
    return gpu::bind_aligned(padded(raster.samples), raster.pixel_bytes(), begin, end);
}

}  // namespace

void yuv_gpu(gpu::Recorder& recorder, const YuvPlan& plan, const Image& rgb) {
    const Device device = rgb.device();
    const Kernel kernel = gpu::builtin(device, "tiles/yuv.wgsl", "convert",
                                       {{"SAMPLE_BYTES", size_of(rgb.dtype())},
                                        {"PAIRED", plan.u.channels.count == 2},
                                        {"THREADS", yuv_threads}});
    const Raster& output = raster_of(rgb);
    const std::int64_t width = rgb.width();
    const std::int64_t chroma_width = plan.u.extent.width;
    const gpu::Demand each_pixel{.item_bytes = output.pixel_bytes(),
                                 .multiple = thread_pixels,
                                 .spare_bytes = gpu::alignment_spare(device, output.pixel_bytes())};
    for (const Block& block : gpu::blocks(recorder, output.extent.pixels(), each_pixel)) {
        const std::int64_t begin = block.begin;
        const std::int64_t end = block.end;
        const std::int64_t chroma_top = std::max<std::int64_t>((begin / width / 2) - 1, 0);
        const std::int64_t chroma_bottom =
            std::min(((end - 1) / width / 2) + 2, plan.u.extent.height);
        const auto chroma = [&](const Raster& plane) {
            return pixels_of(plane, chroma_top * chroma_width, chroma_bottom * chroma_width);
        };
        const auto luma = pixels_of(plan.luma, begin, end);
        const auto u = chroma(plan.u);
        const auto result = pixels_of(output, begin, end);
        const YuvParams params{.u_gain = plan.matrix.u_gain,
                               .v_gain = plan.matrix.v_gain,
                               .bias = plan.matrix.bias,
                               .luma_gain = plan.matrix.luma_gain,
                               .shift = as_u32(plan.matrix.shift),
                               .sample_shift = as_u32(plan.matrix.sample_shift),
                               .width = as_u32(width),
                               .chroma_size = {as_u32(chroma_width), as_u32(plan.u.extent.height)},
                               .first_row = as_u32(begin / width),
                               .first_column = as_u32(begin % width),
                               .pixel_count = as_u32(end - begin),
                               .first_chroma_row = as_u32(chroma_top),
                               .luma_skip = luma.skip,
                               .chroma_skip = u.skip,
                               .rgb_skip = result.skip};
        recorder.dispatch(kernel, {luma.words, u.words, chroma(plan.v).words, result.words},
                          ceil_div(end - begin, thread_pixels * yuv_threads), params);
    }
}

}  // namespace windrow::detail
