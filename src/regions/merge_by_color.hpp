#pragma once

#include <cstdint>
#include <vector>
#include <windrow/regions.hpp>

namespace windrow::detail {

/// On the host, with a row for each region.
struct RegionColors {
    RasterFormat format;
    std::vector<std::uint32_t> areas;
    std::vector<float> means;
};

/// Waits, and throws if a region has a sample that is not finite.
RegionColors read_colors(const Regions& regions, const Image& image);

/// merge_regions() by MergeMethod::color, for options that have been checked. `ranges` stands for
/// theirs, and has one for each channel but alpha. Waits.
Regions merge_by_color(const Regions& regions, const RegionColors& colors,
                       const std::vector<ValueRange>& ranges, const MergeOptions& options);

}  // namespace windrow::detail
