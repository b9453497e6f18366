#pragma once

#include <span>

namespace windrow::detail::large {

/// Adds the statistics of a part of a region to those of other parts. A row has the columns of
/// RegionStats from `area` to `maximum`, one after another, in the whole image's coordinates. That
/// of no pixels is all zeros.
void add_stats_row(std::span<double> sum, std::span<const double> part, int axes);

}  // namespace windrow::detail::large
