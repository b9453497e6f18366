#pragma once

#include <optional>
#include <string>
#include <windrow/superpixels.hpp>

#include "flags.hpp"

// Denoising and merging measure colour in 8-bit levels of a type's whole range. That means nothing
// for 12 bits in a 16-bit file, or for floats from 200 to 300. Nor are float filters exact from one
// device to the next. So `segment` does those steps on an 8-bit copy.
namespace windrow::cli {

/// From black to white.
ValueRange whole_range(DType dtype);

/// --range LOW,HIGH
void add_range_flag(Flags& flags, std::optional<ValueRange>& range, const std::string& help);

/// The range of a deep picture that does not suit its type: one that spans little of the type's
/// range and is not an 8-bit picture in a deeper type, or floats well outside 0 to 1. For an image
/// and a mask on the CPU. Refuses NaN, as value_range() does.
std::optional<ValueRange> unusual_range(const Image& image, const Array& mask = {});

struct Levels {
    Image image;             ///< u8.
    bool stretched = false;  ///< Whether black and white are other than those of the source's type.
};

/// For an image and a mask on the CPU. Stretches `stated`, or else unusual_range().
Levels to_levels(const Image& image, const Array& mask, const std::optional<ValueRange>& stated);

}  // namespace windrow::cli
