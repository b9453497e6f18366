#pragma once

#include <cstddef>
#include <windrow/image.hpp>

// What operations may know about images. Samples are interleaved. Rows have no padding, so that
// to_array() and to_image() are free, except in an image of wrap(), which keeps the caller's
// stride.
namespace windrow::detail {

/// An image whose contents are unspecified.
Image empty_image(const Device& device, std::int64_t width, std::int64_t height, int channels,
                  DType dtype);

inline Image empty_like(const Image& image) {
    return empty_image(image.device(), image.width(), image.height(), image.channels(),
                       image.dtype());
}

inline std::int64_t row_bytes(const Image& image) {
    return image.width() * image.channels() * size_of(image.dtype());
}

/// The sample that stands for white.
constexpr double white_of(DType samples) {
    if (samples == DType::f32) {
        return 1;
    }
    return samples == DType::u8 ? 255 : 65535;
}

/// The pixels of an image on a CPU device. Its row_stride is never 0.
ImageView host_view(const Image& image);

/// A row of a host_view(). Only an image that the operation has just made may be written.
template <class T>
T* row(const ImageView& view, std::int64_t y) {
    auto* const top = static_cast<std::byte*>(const_cast<void*>(view.data));
    return reinterpret_cast<T*>(top + (y * view.row_stride));
}

/// Calls action(T{}), with the C++ type of an image's samples.
template <class Action>
decltype(auto) with_sample_type(DType dtype, Action&& action) {
    if (dtype == DType::u8) {
        return action(std::uint8_t{});
    }
    return dtype == DType::u16 ? action(std::uint16_t{}) : action(float{});
}

}  // namespace windrow::detail
