#pragma once

#include <vector>
#include <windrow/components.hpp>
#include <windrow/image.hpp>

// The steps from an image to separate objects. Every result is the same bytes on every device,
// unless its function says otherwise.
//
// Flags, heights, seeds and masks are bare arrays of shape (height, width), or (depth, height,
// width) for a volume. One of shape (height, width, 1), which an image's comparison gives, counts
// as the first. Flags and masks are integers, of which any but 0 is set. A spacing has a number for
// each axis, the outermost first, and is 1 by default. Neighbours share a side.
namespace windrow {

enum class Footprint {
    square,  ///< A cube in a volume. Its cost does not grow with the radius.
    disc,    ///< The pixels within the radius: a ball in a volume.
};

struct MorphologyOptions {
    double radius = 1;  ///< In pixels, or in the unit of a volume's spacing.
    Footprint footprint = Footprint::square;
};

/// The greatest sample of each channel in a window, which is clipped at the border. NaN is
/// greatest. Colour leaves out fully transparent pixels. Wrap flags in bands() or volume().
Image dilate(const Image& image, const MorphologyOptions& options = {});
/// The same for the least sample, which NaN is here.
Image erode(const Image& image, const MorphologyOptions& options = {});

/// The threshold that best parts an image of one channel in two (Otsu, 1979), as scikit-image finds
/// it: the foreground is above it. Floats are counted in 256 bins. Waits.
double otsu_threshold(const Image& image);

/// u8 flags, also set wherever no path of clear pixels leads to the border. Waits.
Array fill_holes(const Array& flags);

struct DistanceOptions {
    std::vector<double> spacing;
};

/// f32: the exact Euclidean distance to the nearest clear pixel, or infinity if there is none.
///
/// It is computed in integers if the spacing is in a ratio of small whole numbers, such as 5 to 2,
/// and the diagonal is under 32,768 of their unit. Otherwise devices agree within 1e-6 of it. On a
/// GPU a side is at most 65,536, and the result must fit one binding.
Array distance_transform(const Array& flags, const DistanceOptions& options = {});

struct MaximaOptions {
    double radius = 1;  ///< Of the square in which a peak is highest. It holds the neighbours.
    Array mask;
    std::vector<double> spacing;
    int connectivity = 4;  ///< Of a plateau, as in ComponentsOptions.
};

/// Labels the peaks from 1, in raster order. A peak is a whole plateau, a connected set of one
/// height, that has nothing higher within the radius of any of its pixels. NaN is no peak, and lets
/// none lie within the radius. Waits.
Components local_maxima(const Array& heights, const MaximaOptions& options = {});

struct WatershedOptions {
    Array mask;
};

/// Floods the heights from the seeds, which are u32 labels, and gives each pixel the label that
/// reaches it first. It is 0 outside the mask, and where no seed has a path. Waits.
///
/// A path's cost is its highest point, and then its steps since that point. Each pixel has the
/// least cost of any path from a seed, and takes the label of the neighbour of least cost, or of
/// the first in raster order among equals. So nothing depends on the order of the work. NaN is
/// highest.
Array watershed(const Array& heights, const Array& seeds, const WatershedOptions& options = {});

}  // namespace windrow
