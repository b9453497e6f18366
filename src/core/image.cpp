#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <windrow/image.hpp>

#include "core/access.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"

namespace windrow {

using namespace detail;

namespace {

// So that a coordinate, and one a little outside the image, fits in 32 signed bits.
constexpr std::int64_t max_side = std::int64_t{1} << 30;

std::int64_t dense_stride(const ImageView& view) {
    return view.width * view.channels * size_of(view.dtype);
}

Shape shape_of(const ImageView& view) { return {view.height, view.width, view.channels}; }

/// The view with its stride filled in.
ImageView checked_layout(std::string_view operation, ImageView view) {
    require(view.width >= 1 && view.height >= 1, operation,
            ": the image is empty; it must be at least 1x1, got ", view.width, "x", view.height);
    if (view.width > max_side || view.height > max_side) {
        fail(ErrorCode::limit_exceeded, operation, ": an image's side is at most ", max_side,
             ", got ", view.width, "x", view.height);
    }
    require(view.channels >= 1 && view.channels <= 4, operation,
            ": an image has 1 to 4 channels, got ", view.channels);
    require(view.dtype == DType::u8 || view.dtype == DType::u16 || view.dtype == DType::f32,
            operation, ": an image's samples are u8, u16 or f32, got ", view.dtype);
    checked_elements(operation, shape_of(view));
    const std::int64_t dense = dense_stride(view);
    if (view.row_stride == 0) {
        view.row_stride = dense;
    }
    require(view.row_stride >= dense || view.row_stride <= -dense, operation, ": a row has ", dense,
            " bytes, but row_stride is ", view.row_stride);
    return view;
}

ImageView checked_pixels(std::string_view operation, const ImageView& pixels) {
    const ImageView view = checked_layout(operation, pixels);
    require(view.data != nullptr, operation, ": the pixels are a null pointer");
    return view;
}

}  // namespace

Image Image::to(const Device& device) const {
    if (device == this->device()) {
        return *this;
    }
    return this->device().is_gpu() ? to_image(samples_.to(device))
                                   : upload(device, host_view(*this));
}

Image upload(const Device& device, const ImageView& pixels) {
    const ImageView view = checked_pixels("upload", pixels);
    const std::int64_t dense = dense_stride(view);
    const Array samples = Array::empty(device, view.dtype, shape_of(view));
    write_from(samples, [&](std::byte* destination, std::int64_t begin, std::int64_t end) {
        while (begin < end) {
            const std::int64_t column = begin % dense;
            const std::int64_t run =
                view.row_stride == dense ? end - begin : std::min(end - begin, dense - column);
            std::memcpy(destination, row<const std::byte>(view, begin / dense) + column, run);
            destination += run;
            begin += run;
        }
    });
    return to_image(samples);
}

Image wrap(const Device& device, const ImageView& pixels, std::shared_ptr<const void> owner) {
    const ImageView view = checked_pixels("wrap", pixels);
    require(view.row_stride % size_of(view.dtype) == 0, "wrap: row_stride ", view.row_stride,
            " is not aligned for ", view.dtype, "; use upload()");
    // With a stride, the array stands for the first row alone.
    const std::int64_t rows = view.row_stride == dense_stride(view) ? view.height : 1;
    const std::span bytes(row<const std::byte>(view, 0), rows * dense_stride(view));
    return Access::image(
        wrap(device, bytes, view.dtype, {rows, view.width, view.channels}, std::move(owner)), view);
}

Array to_array(const Image& image) {
    if (Access::row_stride(image) == row_bytes(image)) {
        return Access::samples(image);
    }
    return Access::samples(upload(image.device(), host_view(image)));
}

Image to_image(const Array& samples) {
    const Shape shape = samples.shape();
    require(shape.size() == 2 || shape.size() == 3,
            "to_image: the shape must be (height, width) or (height, width, channels), got ", shape,
            shape.size() > 3 ? "; volumes are not supported" : "");
    const std::int64_t channels = shape.size() == 3 ? shape[2] : 1;
    require(channels <= 4, "to_image: an image has 1 to 4 channels, got shape ", shape,
            "; volumes are not supported");
    const ImageView layout = checked_layout("to_image", {.width = shape[1],
                                                         .height = shape[0],
                                                         .channels = static_cast<int>(channels),
                                                         .dtype = samples.dtype()});
    return Access::image(samples.reshape(shape_of(layout)), layout);
}

namespace detail {

Image empty_image(const Device& device, std::int64_t width, std::int64_t height, int channels,
                  DType dtype) {
    const ImageView layout = checked_layout("image", {nullptr, width, height, channels, dtype});
    return Access::image(Array::empty(device, dtype, shape_of(layout)), layout);
}

ImageView host_view(const Image& image) {
    return {host_bytes(Access::samples(image)),
            image.width(),
            image.height(),
            image.channels(),
            image.dtype(),
            Access::row_stride(image)};
}

}  // namespace detail
}  // namespace windrow
