#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/blocks.hpp"
#include "primitives/rows.hpp"
#include "regions/draw.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t draw_threads = 256;

struct DrawParams {
    std::array<std::uint32_t, 4> line;
    std::uint32_t width;
    std::uint32_t pixels;
    std::uint32_t regions;
    std::uint32_t output_channels;
    std::uint32_t height;
    std::uint32_t first_row;
    std::uint32_t padding0;
    std::uint32_t padding1;
};

}  // namespace

void draw_gpu(gpu::Recorder& recorder, const DrawJob& job) {
    const Extent& extent = job.image.extent;
    const std::vector<Block> blocks =
        gpu::blocks(recorder, extent.rows(),
                    {std::max(4 * extent.width, job.output.row_bytes()), {.after = 1}});
    const bool is_masked = job.image.mask && !job.means;
    const Kernel kernel =
        gpu::builtin(recorder.device(), "regions/draw.wgsl", "main",
                     gpu::with_samples(job.image, {{"BOUNDARIES", !job.means},
                                                   {"MASKED", is_masked},
                                                   {"TYPE", name_of(job.image.dtype)},
                                                   {"THREADS", draw_threads}}));
    for (const Block& block : blocks) {
        const Array output = block.of(in_rows(job.output.samples, extent));
        recorder.dispatch(kernel,
                          {block.with_halo(in_rows(job.labels, extent)),
                           block.of(in_rows(job.image.samples, extent)), output,
                           is_masked ? block.of(in_rows(job.image.mask, extent)) : job.means},
                          ceil_div(capacity_bytes(output), 4 * draw_threads),
                          DrawParams{.line = job.line,
                                     .width = as_u32(extent.width),
                                     .pixels = as_u32(block.size() * extent.width),
                                     .regions = as_u32(job.means ? job.means.capacity() : 0),
                                     .output_channels = as_u32(job.output.channels.count),
                                     .height = as_u32(extent.height),
                                     .first_row = as_u32(block.begin)});
    }
}

}  // namespace windrow::detail
