#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/shaders.hpp"
#include "trace/pixels.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr std::int64_t workgroup_threads = 256;

struct TracePixelsParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t most_step;
    std::uint32_t most_bend;
};

void for_each_pixel(std::string_view entry_point, const Image& image, Calmness calmness,
                    const Array& results) {
    const Device device = image.device();
    const Array samples = padded(to_array(image));
    const Array words = padded(results);
    gpu::require_fits_binding("trace", device,
                              std::max(capacity_bytes(samples), capacity_bytes(words)));
    const Kernel kernel = gpu::builtin(device, "trace/pixels.wgsl", entry_point,
                                       {{"SAMPLE_BYTES", size_of(image.dtype())},
                                        {"CHANNELS", image.channels()},
                                        {"THREADS", workgroup_threads}});
    dispatch(kernel, {samples, words},
             gpu::spread(device, ceil_div(image.width() * image.height(), workgroup_threads)),
             TracePixelsParams{static_cast<std::uint32_t>(image.width()),
                               static_cast<std::uint32_t>(image.height()), calmness.most_step,
                               calmness.most_bend});
}

}  // namespace

void to_rgba8_gpu(const Image& image, const Image& rgba) {
    for_each_pixel("to_rgba8", image, {}, to_array(rgba));
}

void calm_mask_gpu(const Image& rgba, Calmness calmness, const Array& mask) {
    for_each_pixel("calm_mask", rgba, calmness, mask);
}

}  // namespace windrow::detail::tracing
