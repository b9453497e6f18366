#include "resample/resize.hpp"

#include "core/fail.hpp"
#include "core/images.hpp"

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
    RasterFormat format = source;
    format.extent = {width, height};
    Raster result = empty_raster(source.device(), format);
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
    const Raster& source = any_raster_of(image);
    require(source.extent.axes == 2, "resize: volumes are not supported");
    require(!source.mask, "resize: masks are not supported; give masked samples a value first");
    require(size_of(source.dtype) < 4 || source.dtype == DType::f32,
            "resize: integers have at most 16 bits, got ", source.dtype, "; cast them to f32");
    gpu::Recorder recorder(image.device(), "resize");
    return image_of(resize_raster(recorder, source, width, height, options.method));
}

}  // namespace windrow
