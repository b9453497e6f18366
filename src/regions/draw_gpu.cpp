#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "gpu/blocks.hpp"
#include "regions/draw.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t threads = 256;

struct DrawParams {
    std::array<std::uint32_t, 4> line;
    std::uint32_t width;
    std::uint32_t pixels;
    std::uint32_t regions;
    std::uint32_t output_channels;
};

}  // namespace

void draw_gpu(gpu::Recorder& recorder, const DrawJob& job) {
    const std::int64_t width = job.image.width();
    const std::vector<Block> blocks = gpu::blocks(
        recorder, job.image.height(), {std::max(4 * width, row_bytes(job.output)), {.after = 1}});
    const Kernel kernel =
        gpu::builtin(recorder.device(), "regions/draw.wgsl", "main",
                     gpu::with_samples(raster_of(job.image),
                                       {{"BOUNDARIES", job.means ? 0 : 1}, {"THREADS", threads}}));
    for (const Block& block : blocks) {
        const Array output = block.of(to_array(job.output));
        recorder.dispatch(
            kernel, {block.with_halo(job.labels), block.of(to_array(job.image)), output, job.means},
            ceil_div(capacity_bytes(output), 4 * threads),
            DrawParams{job.line, static_cast<std::uint32_t>(width),
                       static_cast<std::uint32_t>(block.size() * width),
                       static_cast<std::uint32_t>(job.means ? job.means.capacity() : 0),
                       static_cast<std::uint32_t>(job.output.channels())});
    }
}

}  // namespace windrow::detail
