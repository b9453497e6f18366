#pragma once

#include <optional>
#include <windrow/image.hpp>
#include <windrow/primitives.hpp>

// Denoising and merging measure colour in 8-bit levels of a type's whole range. That means nothing
// for 12 bits in a 16-bit file, or for floats from 200 to 300. Nor are float filters exact from one
// device to the next. So `windrow segment` does those steps on the 8-bit copy that to_levels()
// makes, which is the same bytes on every device.
namespace windrow {

/// The value_range() of a 16-bit or float picture that does not suit its type, or else nothing. One
/// does not if it spans less than a quarter of the type's range and is not an 8-bit picture in a
/// deeper type, or if it is floats more than 0.1 outside 0 to 1. Waits, unless the image is 8-bit.
std::optional<ValueRange> unusual_range(const Image& image, const Array& mask = {});

struct LevelsOptions {
    /// Integers of shape (height, width). Pixels where it is 0 have no say in the range, and nor do
    /// those of alpha 0. Only they may hold NaN, which becomes 0, or infinity.
    Array mask;
    /// The samples that become 0 and 255; those outside it are clamped. By default
    /// unusual_range(), or else black and white of the image's type.
    std::optional<ValueRange> range;
};

struct Levels {
    Image image;                          ///< u8. It may be the source itself.
    std::optional<ValueRange> stretched;  ///< The range, if one was given or was unusual.
};

/// The image in 8 bits, rounded to nearest. Alpha is not stretched, and is 0 only where it was.
/// Waits for floats, and for 16 bits without a range.
Levels to_levels(const Image& image, const LevelsOptions& options = {});

}  // namespace windrow
