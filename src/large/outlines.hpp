#pragma once

#include <windrow/polygons.hpp>

#include "large/in_order.hpp"
#include "large/label_store.hpp"

namespace windrow::detail::large {

/// The exact region_polygons() of stored labels, whose RegionStats::bounds are given. Each region
/// is outlined in a window that holds all of it. Throws NeedsWhole if one is too large for that.
Polygons outlines_in_order(const Walk& walk, const Lattice& lattice, LabelStore& labels,
                           const Array& bounds);

}  // namespace windrow::detail::large
