#pragma once

#include <optional>
#include <vector>
#include <windrow/image.hpp>
#include <windrow/primitives.hpp>

// The filters take any image and keep its size, channels and type. 8-bit and 16-bit results are the
// same bytes on every device. Colour under fully transparent pixels never reaches visible ones.
// Masked pixels are left out, and stay as they are. Bands and volumes give the same bytes on every
// device from median() and bilateral(), whatever their type.
namespace windrow {

struct MedianOptions {
    int size = 3;  ///< The window's side, in pixels or voxels whatever the spacing: 3 or 5.
};

/// The median of each channel, alpha included. The window is clipped at the border, and of an even
/// number of values the upper middle one is taken. Colour leaves out fully transparent pixels.
Image median(const Image& image, const MedianOptions& options = {});

struct BilateralOptions {
    int radius = 3;           ///< Of the square or cubic window, in pixels or voxels: 1 to 7.
    double sigma_space = 2;   ///< In pixels, or in the unit of a volume's spacing.
    double sigma_color = 16;  ///< In 8-bit levels, whatever the image's type.
    /// The samples that stand for black and white, so that a level is 1/255 of it. By default those
    /// of a picture's type, and for other images their band_ranges(), for which the call waits.
    /// Samples are neither scaled nor clamped.
    std::optional<ValueRange> range;
    std::vector<ValueRange> band_ranges;  ///< One for each band, in place of `range`.
};

/// The mean of each window, weighted by exp(-d²/2σs² - |Δcolour|²/2σc²), rounded to nearest and
/// within one 8-bit level of that definition. Alpha is unchanged. Pixels outside the image are left
/// out. So are those that are fully transparent or not finite, which themselves stay as they are.
/// Of bands, |Δcolour|² is the mean square of their differences in levels.
Image bilateral(const Image& image, const BilateralOptions& options = {});

struct DenoiseOptions {
    int median = 3;  ///< The median's size, or 0 for none.
    int radius = 3;  ///< The bilateral filter's radius, or 0 for none.
    double sigma_space = 2;
    double sigma_color = 16;
    std::optional<ValueRange> range;
    std::vector<ValueRange> band_ranges;
};

/// median(), then bilateral().
Image denoise(const Image& image, const DenoiseOptions& options = {});

struct GaussianOptions {
    double sigma = 1;  ///< In pixels, or in the unit of a volume's spacing. At most 1,000 pixels.
};

/// The mean of the pixels within 4 sigma along each axis, weighted by exp(-d²/2σ²). Edges repeat.
/// Alpha is smoothed too, and weighs the colours. Integers are within one level of that definition,
/// or for 32 bits within 1e-5 of their range if that is more. For those it waits, to find the
/// range.
Image gaussian(const Image& image, const GaussianOptions& options = {});

}  // namespace windrow
