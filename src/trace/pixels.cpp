#include "trace/pixels.hpp"

#include "core/images.hpp"

namespace windrow::detail::tracing {

Image to_rgba8(const Image& image) {
    Image rgba = empty_image(image.device(), image.width(), image.height(), 4, DType::u8);
    if (image.device().is_gpu()) {
        gpu::Recorder recorder(image.device(), "trace");
        to_rgba8_gpu(recorder, image, rgba);
    } else {
        to_rgba8_cpu(image, rgba);
    }
    return rgba;
}

Field<std::uint32_t> read_words(const Array& words) {
    const Shape shape = words.shape();
    auto result =
        Field<std::uint32_t>::filled(static_cast<int>(shape[1]), static_cast<int>(shape[0]), 0);
    words.read_bytes(std::as_writable_bytes(std::span(result.values)));
    return result;
}

Image upload_pixels(const Device& device, const Field<std::uint32_t>& rgba) {
    return upload(device, ImageView{rgba.values.data(), rgba.width, rgba.height, 4});
}

Array calm_mask(const Image& rgba, Calmness calmness) {
    Array mask = Array::empty(rgba.device(), DType::u32, {rgba.height(), rgba.width()});
    if (rgba.device().is_gpu()) {
        gpu::Recorder recorder(rgba.device(), "trace");
        calm_mask_gpu(recorder, rgba, calmness, mask);
    } else {
        calm_mask_cpu(rgba, calmness, mask);
    }
    return mask;
}

}  // namespace windrow::detail::tracing
