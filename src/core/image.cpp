#include <windrow/image.hpp>

#include "core/access.hpp"
#include "core/images.hpp"
#include "core/pictures.hpp"

namespace windrow {

using namespace detail;

namespace {

RasterFormat picture(std::int64_t width, std::int64_t height, int channels, DType dtype) {
    return {{width, height}, Channels::of_picture(channels), dtype};
}

RasterFormat format_of(const ImageView& view) {
    return picture(view.width, view.height, view.channels, view.dtype);
}

}  // namespace

Image Image::to(const Device& device) const {
    return image_of(moved_to(device, any_raster_of(*this)));
}

Image upload(const Device& device, const ImageView& pixels) {
    return image_of(upload_raster(device, format_of(pixels), {pixels.data, pixels.row_stride}));
}

Image wrap(const Device& device, const ImageView& pixels, std::shared_ptr<const void> owner) {
    return image_of(
        wrap_raster(device, format_of(pixels), {pixels.data, pixels.row_stride}, std::move(owner)));
}

Array to_array(const Image& image) { return dense_samples(any_raster_of(image)); }

Image to_image(const Array& samples) {
    const Shape shape = samples.shape();
    require(shape.size() == 2 || shape.size() == 3,
            "to_image: the shape must be (height, width) or (height, width, channels), got ", shape,
            shape.size() > 3 ? "; a volume needs volume()" : "");
    const std::int64_t channels = shape.size() == 3 ? shape[2] : 1;
    require(channels <= 4, "to_image: an image has 1 to 4 channels, got shape ", shape,
            "; others need bands() or volume()");
    return image_of(
        raster_over("to_image", samples,
                    picture(shape[1], shape[0], static_cast<int>(channels), samples.dtype())));
}

namespace detail {

const Raster& any_raster_of(const Image& image) {
    const Raster& raster = Access::raster(image);
    Access::state(raster.samples);
    return raster;
}

void require_picture(std::string_view operation, const Image& image) {
    const Raster& raster = any_raster_of(image);
    require(image.is_picture(), operation, ": needs a picture, and the image is ",
            image.is_volume() ? "a volume" : "plain bands");
    require(!raster.mask, operation, ": cannot leave pixels out, and the image has a mask");
}

const Raster& raster_of(const Image& image) {
    require_picture("this operation", image);
    return Access::raster(image);
}

Image image_of(Raster raster) { return Access::image(std::move(raster)); }

Image empty_image(const Device& device, std::int64_t width, std::int64_t height, int channels,
                  DType dtype) {
    return image_of(empty_raster(device, picture(width, height, channels, dtype)));
}

}  // namespace detail
}  // namespace windrow
