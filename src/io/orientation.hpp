#pragma once

#include <windrow/image.hpp>

// EXIF's and TIFF's orientations, from 1, which is upright, to 8.
namespace windrow::detail {

constexpr bool is_on_its_side(int orientation) { return orientation >= 5; }

/// Turns and mirrors a picture on a CPU device.
Image upright(const Image& stored, int orientation);

}  // namespace windrow::detail
