#pragma once

#include <windrow/image.hpp>

namespace windrow::detail {

/// What read_mask() makes of an image on a CPU device.
Array mask_of_image(const Image& image);

}  // namespace windrow::detail
