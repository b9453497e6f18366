#pragma once

#include <functional>
#include <windrow/image.hpp>

namespace windrow::cli {

/// Enlarges any 2-D image of the CPU with `enlarge`, which takes only pictures, and gives its
/// results on the CPU. Leading colours go through it together, and every other band alone, as grey.
/// What is masked reaches no other pixel, and the result has the mask at its own size.
Image upscale_bands(const Image& image, bool starts_with_rgb,
                    const std::function<Image(const Image&)>& enlarge);

}  // namespace windrow::cli
