#pragma once

#include <functional>
#include <optional>
#include <windrow/image.hpp>

#include "large/lattice.hpp"

namespace windrow::cli {

/// Where an image and its result lie, if both are parts of larger ones.
struct PartOfResult {
    detail::Extent before;
    detail::large::Box source;
    detail::Extent after;
    detail::large::Box result;
};

/// Enlarges any 2-D image of the CPU with `enlarge`, which takes only pictures, and gives its
/// results on the CPU. Leading colours go through it together, and every other band alone, as grey.
/// What is masked reaches no other pixel, and the result has the mask at its own size.
Image upscale_bands(const Image& image, bool starts_with_rgb,
                    const std::function<Image(const Image&)>& enlarge,
                    const std::optional<PartOfResult>& part = {});

}  // namespace windrow::cli
