#pragma once

#include <optional>
#include <vector>
#include <windrow/image.hpp>
#include <windrow/primitives.hpp>

// Denoising and merging measure colour in 8-bit levels of a type's whole range. That means nothing
// for 12 bits in a 16-bit file, or for floats from 200 to 300. Nor are float filters exact from one
// device to the next. So `windrow segment` does those steps on the 8-bit copy that to_levels()
// makes, which is the same bytes on every device.
namespace windrow {

/// The least and greatest finite sample of each channel, of the pixels in the image's mask. A flat
/// channel's range starts at its value. Bands and volumes are scaled by these, unless the caller
/// gives ranges. Waits.
std::vector<ValueRange> band_ranges(const Image& image);

/// The value_range() of a 16-bit or float picture that does not suit its type, or else nothing. One
/// does not if it spans less than a quarter of the type's range and is not an 8-bit picture in a
/// deeper type, or if it is floats more than 0.1 outside 0 to 1. No type but u8 suits bands or a
/// volume. Waits, unless the image is u8.
std::optional<ValueRange> unusual_range(const Image& image, const Array& mask = {});

struct LevelsOptions {
    /// As for masked(). Pixels where it or the image's own is 0 have no say in the range, and nor
    /// do those of alpha 0. Only they may hold NaN, which becomes 0, or infinity.
    Array mask;
    /// The samples that become 0 and 255; those outside it are clamped. By default u8 stays as it
    /// is, and other bands have their band_ranges(). Other pictures have unusual_range(), or else
    /// black and white of their type.
    std::optional<ValueRange> range;
    std::vector<ValueRange> band_ranges;  ///< One for each band, in place of `range`.
};

/// The image as u8, rounded to nearest, with its bands, spacing and mask. It may be the image
/// itself. Alpha is not stretched, and is 0 only where it was. Waits for floats, and for any other
/// type but u8 without a range.
Image to_levels(const Image& image, const LevelsOptions& options = {});

struct RgbOptions {
    /// From 0: one band to show as grey, two as magenta and green, or three as red, green and blue.
    /// By default the first three, or as many as there are.
    std::vector<int> bands;
    std::optional<ValueRange> range;      ///< As in LevelsOptions.
    std::vector<ValueRange> band_ranges;  ///< For all the image's bands, shown or not.
};

/// Any image for the eye: the to_levels() of some of its bands, as an RGB picture, which keeps any
/// alpha. A volume gives a volume of three bands. Masked pixels are black, and stay masked.
Image to_rgb(const Image& image, const RgbOptions& options = {});

}  // namespace windrow
