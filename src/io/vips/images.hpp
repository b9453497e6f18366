#pragma once

#include <cstddef>
#include <span>
#include <vips/vips8>
#include <windrow/image.hpp>

// Between Windrow's images and libvips', and the conversions that reading and writing share.
namespace windrow::detail {

VipsBandFormat band_format(DType dtype);

/// By the image's label. Inks count as colours.
Channels channels_of(const vips::VImage& image);

/// Says that samples are grey or RGB. libvips takes their range from this label, not their type.
vips::VImage labelled(const vips::VImage& image, Channels channels);

/// Borrows an image on a CPU device.
vips::VImage borrow(const Image& image);

/// A file's rows must be decoded in order, but those of a picture in memory can be shared out.
enum class RowOrder { sequential, any };

/// Computes `source`, whose samples are u8, u16 or f32, into a new image on a CPU device.
Image materialise(const Device& cpu, const vips::VImage& source, RowOrder order);

/// The value of white: 255, 65,535 or 1.
double white_of(const vips::VImage& image);
/// `image` with another sample type, white staying white.
vips::VImage with_depth(const vips::VImage& image, VipsBandFormat format);

/// Empty if it has none.
std::span<const std::byte> blob_of(const vips::VImage& image, const char* name);

vips::VImage with_profile(const vips::VImage& image, std::span<const std::byte> profile);
/// Many profiles stand for sRGB, to within one 8-bit level.
bool is_srgb(std::span<const std::byte> profile);
/// Converts from `profile`. Grey stays grey, alpha and depth are kept, and floats are clipped.
vips::VImage to_srgb(const vips::VImage& image, std::span<const std::byte> profile);

}  // namespace windrow::detail
