#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "gpu/shaders.hpp"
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
    const std::int64_t height = job.image.height();
    const std::int64_t widest_row = std::max(4 * width, row_bytes(job.output));
    gpu::require_fits_binding(job.means ? "mean_colors" : "draw_boundaries", device,
                              2 * widest_row);
    const std::int64_t band_rows = (gpu::limits(device).max_binding_bytes / widest_row) - 1;
    const Kernel kernel = gpu::builtin(device, "regions/draw.wgsl", "main",
                                       {{"BOUNDARIES", job.means ? 0 : 1},
                                        {"CHANNELS", job.image.channels()},
                                        {"SAMPLE_BYTES", size_of(job.image.dtype())}});
    for (std::int64_t top = 0; top < height; top += band_rows) {
        const std::int64_t bottom = std::min(height, top + band_rows);
        const Array output = to_array(job.output).slice(top, bottom);
        dispatch(kernel,
                 {job.labels.slice(top, std::min(height, bottom + 1)),
                  to_array(job.image).slice(top, bottom), output, job.means},
                 gpu::spread(device, ceil_div(capacity_bytes(output), workgroup_bytes)),
                 DrawParams{job.line, static_cast<std::uint32_t>(width),
                            static_cast<std::uint32_t>((bottom - top) * width),
                            static_cast<std::uint32_t>(job.means ? job.means.capacity() : 0),
                            static_cast<std::uint32_t>(job.output.channels())});
    }
}

}  // namespace windrow::detail
