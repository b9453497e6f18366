#include "trace/pixels.hpp"

#include "core/images.hpp"

namespace windrow::detail::tracing {

Image to_rgba8(const Image& image) {
    Image rgba = empty_image(image.device(), image.width(), image.height(), 4, DType::u8);
    (image.device().is_gpu() ? to_rgba8_gpu : to_rgba8_cpu)(image, rgba);
    return rgba;
}

Array calm_mask(const Image& rgba, Calmness calmness) {
    Array mask = Array::empty(rgba.device(), DType::u32, {rgba.height(), rgba.width()});
    (rgba.device().is_gpu() ? calm_mask_gpu : calm_mask_cpu)(rgba, calmness, mask);
    return mask;
}

}  // namespace windrow::detail::tracing
