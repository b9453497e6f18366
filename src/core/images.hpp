#pragma once

#include <cstddef>
#include <windrow/image.hpp>

#include "core/rasters.hpp"

// What operations may know about images.
namespace windrow::detail {

/// Throws for a null image. The caller must honour its bands, axes, spacing and mask.
const Raster& any_raster_of(const Image& image);
/// The same, but throws for anything but a picture without a mask.
const Raster& raster_of(const Image& image);
Image image_of(Raster raster);

inline Channels channels_of(const Image& image) { return raster_of(image).channels; }

/// An image whose contents are unspecified.
Image empty_image(const Device& device, std::int64_t width, std::int64_t height, int channels,
                  DType dtype);

inline Image empty_like(const Image& image) { return image_of(empty_like(raster_of(image))); }

inline std::int64_t row_bytes(const Image& image) { return raster_of(image).row_bytes(); }

/// The sample that stands for white.
constexpr double white_of(DType samples) {
    if (samples == DType::f32) {
        return 1;
    }
    return samples == DType::u8 ? 255 : 65535;
}

inline RasterView host_view(const Image& image) { return host_view(raster_of(image)); }

/// Calls action(T{}), with the C++ type of an image's samples.
template <class Action>
decltype(auto) with_sample_type(DType dtype, Action&& action) {
    if (dtype == DType::u8) {
        return action(std::uint8_t{});
    }
    return dtype == DType::u16 ? action(std::uint16_t{}) : action(float{});
}

}  // namespace windrow::detail
