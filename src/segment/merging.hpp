#pragma once

#include "regions/merge_by_variance.hpp"
#include "segment/band_map.hpp"
#include "segment/pixel_map.hpp"

// Merging by variance, on one frame of packed colours. A masked pixel that has a label counts as a
// colour far from every real one.
namespace windrow::detail::segment {

/// Until at most `count` regions are left. Waits.
MergeOrder merge_colors(gpu::Recorder& recorder, const Regions& regions, const PixelMap& colors,
                        std::int64_t count);

/// The same for a map of levels, whose masked pixels have no label.
MergeOrder merge_levels(gpu::Recorder& recorder, const Regions& regions, const BandMap& map,
                        std::int64_t count);

/// Each region's statistics, in the steps of the colours' channels.
RegionStats measure_colors(gpu::Recorder& recorder, const Regions& regions, const PixelMap& colors);

}  // namespace windrow::detail::segment
