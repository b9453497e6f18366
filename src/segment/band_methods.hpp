#pragma once

#include <string_view>
#include <windrow/superpixels.hpp>

#include "segment/band_map.hpp"
#include "segment/methods.hpp"

// SLIC and the adaptive method for bands and volumes, put together from the stages.
namespace windrow::detail::segment {

/// Whether an image is measured band by band. So is a picture on a large offset, whose channels
/// have each lost their own. Throws if that has alpha.
bool has_bands(std::string_view operation, const Image& image);

/// Checks the image and the options, and gives the image with both masks.
Raster checked_bands(std::string_view operation, const Image& image, const SlicOptions& options);

Superpixels run_on_bands(std::string_view operation, Method method, const Raster& raster,
                         const MethodOptions& options);

/// What scikit-image's slic() can ask for, beyond SlicOptions.
struct SlicVariant {
    bool connected =
        true;           ///< Otherwise the labels are those of the clusters, which may have gaps.
    bool zero = false;  ///< SLIC-zero, after Achanta et al.
};

/// The labels of slic() for bands or a volume, but with a compactness in Euclidean levels.
Array slic_variant(const Image& image, const SlicOptions& options, const SlicVariant& variant);

}  // namespace windrow::detail::segment
