#pragma once

#include <cstdint>
#include <windrow/regions.hpp>

namespace windrow::detail {

/// Joins each region of fewer than `min_area` pixels to the larger neighbour with which it shares
/// the longest border, until only those with no neighbour are left so small. The new labels run
/// from 1, in the order of the least old label in each. Waits.
Regions absorb_small_regions(const Regions& regions, std::int64_t min_area);

}  // namespace windrow::detail
