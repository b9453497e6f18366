#pragma once

#include <string_view>

#include "core/extents.hpp"
#include "core/fail.hpp"

namespace windrow::detail::segment {

constexpr bool is_connectivity_of_volumes(int connectivity) {
    return connectivity == 6 || connectivity == 18 || connectivity == 26;
}

/// The most axes along which two neighbours differ. Throws unless the connectivity suits the
/// extent.
inline int steps_of_connectivity(std::string_view operation, int connectivity,
                                 const Extent& extent) {
    const bool is_volume = extent.axes == 3;
    require(connectivity == 4 ||
                (is_volume ? is_connectivity_of_volumes(connectivity) : connectivity == 8),
            operation, ": connectivity must be ", is_volume ? "6, 18 or 26" : "4 or 8",
            " for shape ", pixel_shape(extent), ", got ", connectivity);
    if (connectivity == 26) {
        return 3;
    }
    return connectivity == 8 || connectivity == 18 ? 2 : 1;
}

}  // namespace windrow::detail::segment
