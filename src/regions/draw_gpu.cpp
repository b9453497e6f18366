#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "gpu/bands.hpp"
#include "regions/draw.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t workgroup_bytes = 256 * 4;

struct DrawParams {
    std::array<std::uint32_t, 4> line;
    std::uint32_t width;
    std::uint32_t pixels;
    std::uint32_t regions;
    std::uint32_t output_channels;
};

}  // namespace

void draw_gpu(const DrawJob& job) {
    const Device device = job.image.device();
    const std::int64_t width = job.image.width();
    const auto bands =
        gpu::bands(job.means ? "mean_colors" : "draw_boundaries", device, job.image.height(),
                   std::max(4 * width, row_bytes(job.output)), {.below = 1});
    const Kernel kernel = gpu::builtin(device, "regions/draw.wgsl", "main",
                                       {{"BOUNDARIES", job.means ? 0 : 1},
                                        {"CHANNELS", job.image.channels()},
                                        {"SAMPLE_BYTES", size_of(job.image.dtype())}});
    for (const gpu::Band& band : bands) {
        const Array output = band.of(to_array(job.output));
        dispatch(kernel,
                 {band.with_halo(job.labels), band.of(to_array(job.image)), output, job.means},
                 gpu::spread(device, ceil_div(capacity_bytes(output), workgroup_bytes)),
                 DrawParams{job.line, static_cast<std::uint32_t>(width),
                            static_cast<std::uint32_t>(band.rows() * width),
                            static_cast<std::uint32_t>(job.means ? job.means.capacity() : 0),
                            static_cast<std::uint32_t>(job.output.channels())});
    }
}

}  // namespace windrow::detail
