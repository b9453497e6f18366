#pragma once

#include <optional>
#include <windrow/superpixels.hpp>

// Denoising and merging measure colour in 8-bit levels of a type's whole range. That means nothing
// for 12 bits in a 16-bit file, or for floats from 200 to 300. Nor are float filters exact from one
// device to the next. So `segment` does those steps on an 8-bit copy.
namespace windrow::cli {

/// From black to white.
ValueRange whole_range(DType dtype);

struct Levels {
    Image image;             ///< u8.
    bool stretched = false;  ///< Whether black and white are other than those of the source's type.
};

/// For an image and a mask on the CPU. Stretches `stated`, or else data that does not suit its
/// type.
Levels to_levels(const Image& image, const Array& mask, const std::optional<ValueRange>& stated);

}  // namespace windrow::cli
