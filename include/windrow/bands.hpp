#pragma once

#include <array>
#include <windrow/image.hpp>

// Images that are not plain pictures: measurements in any number of bands, volumes, and whatever
// has a mask. They share the memory of their samples. An operation that cannot honour one refuses
// it.
namespace windrow {

/// The image without the pixels where `mask` is 0, beside those that it leaves out already. The
/// mask holds integers, and has shape (height, width), or (depth, height, width) for a volume.
/// Filters leave those pixels out and unchanged, and their result has the same mask.
Image masked(const Image& image, const Array& mask);

struct BandsOptions {
    Array mask;  ///< As for masked().
};

/// From samples of shape (height, width) or (height, width, bands), of any type but f16. There are
/// 1 to 256 bands, and none of them is alpha.
Image bands(const Array& samples, const BandsOptions& options = {});

struct VolumeOptions {
    /// The distance between neighbours along depth, height and width. Sizes, radii and sigmas are
    /// in its unit.
    std::array<double, 3> spacing{1, 1, 1};
    Array mask;
};

/// The same, from samples of shape (depth, height, width) or (depth, height, width, bands).
Image volume(const Array& samples, const VolumeOptions& options = {});

}  // namespace windrow
