#include "resample/resize.hpp"

#include "core/fail.hpp"
#include "core/images.hpp"
#include "core/pictures.hpp"

namespace windrow {
namespace detail {

Raster resize_raster(gpu::Recorder& recorder, const Raster& source, std::int64_t width,
                     std::int64_t height, ResizeMethod method) {
    for (const auto& [name, side] : {std::pair("width", width),
                                     {"height", height},
                                     {"the image's width", source.extent.width},
                                     {"the image's height", source.extent.height}}) {
        require(side >= 1, recorder.operation(), ": ", name, " must be at least 1, got ", side);
        if (side > max_resize_side) {
            fail(ErrorCode::limit_exceeded, recorder.operation(), ": ", name, " must be at most ",
                 max_resize_side, ", got ", side);
        }
    }
    Raster result = empty_raster(source.device(), {{width, height}, source.channels, source.dtype});
    const ResizePlan plan{Taps(source.extent.width, width, method),
                          Taps(source.extent.height, height, method),
                          height < source.extent.height};
    if (source.device().is_gpu()) {
        resize_gpu(recorder, source, plan, result);
    } else {
        resize_cpu(source, plan, result);
    }
    return result;
}

}  // namespace detail

Image resize(const Image& image, std::int64_t width, std::int64_t height,
             const ResizeOptions& options) {
    using namespace detail;
    require(static_cast<bool>(image), "resize: there is no image");
    require_picture("resize", image);
    gpu::Recorder recorder(image.device(), "resize");
    return image_of(resize_raster(recorder, raster_of(image), width, height, options.method));
}

}  // namespace windrow
