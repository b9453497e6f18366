#pragma once

#include <cstdint>
#include <windrow/image.hpp>

#include "large/lattice.hpp"

// Parts of an image, on a CPU device.
namespace windrow::detail::large {

/// The pixels of `part`, from an image of `window`, with their mask.
Image crop(const Image& image, const Box& window, const Box& part);
/// The same for an array with one element a pixel.
Array crop(const Array& values, const Box& window, const Box& part);

/// With the axes reversed.
Image mirrored(const Image& image, const Mirrors& mirrors);
/// The same for an array with any number of elements for each pixel of `box`.
Array mirrored(const Array& values, const Box& box, const Mirrors& mirrors);

/// A u8 for each pixel, which is 0 where it is masked or fully transparent. Null if the image has
/// neither a mask nor alpha.
Array visible_flags(const Raster& raster);

}  // namespace windrow::detail::large
