#pragma once

#include <windrow/regions.hpp>

#include "gpu/recorder.hpp"

// Statistics come from whole-number totals, which no order of addition can change, and become
// floats by long division, which no device rounds differently.
namespace windrow::detail {

/// A float is summed as a whole number of 2^-23 times its region's largest power of two, plus this.
inline constexpr std::uint32_t float_bias = 1U << 24;

/// What to measure, and the arrays to fill. At least one region.
struct StatsJob {
    Regions regions;
    Array samples;  ///< (height, width, channels), or none.
    std::int64_t channels = 0;
    RegionStats stats;
};

void stats_cpu(const StatsJob& job);
void stats_gpu(gpu::Recorder& recorder, const StatsJob& job);

}  // namespace windrow::detail
