#pragma once

#include <vector>
#include <windrow/raster.hpp>

namespace windrow::detail {

/// The spacing for bare labels or flags of these pixels. Those of a volume that is one voxel wide
/// pass for an image's.
inline std::vector<double> bare_spacing(const RasterFormat& format) {
    const bool is_volume = format.extent.axes == 3;
    return {format.spacing.begin() + (is_volume ? 0 : 1),
            format.spacing.end() - (is_volume && format.extent.width == 1 ? 1 : 0)};
}

}  // namespace windrow::detail
