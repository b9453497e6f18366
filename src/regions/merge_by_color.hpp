#pragma once

#include <windrow/regions.hpp>

namespace windrow::detail {

/// merge_regions() by MergeMethod::color, for options that have been checked. Waits.
Regions merge_by_color(const Regions& regions, const Image& image, const MergeOptions& options);

}  // namespace windrow::detail
