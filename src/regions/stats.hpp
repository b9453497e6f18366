#pragma once

#include <array>
#include <optional>
#include <windrow/regions.hpp>

#include "gpu/recorder.hpp"

// Statistics come from whole-number totals, which no order of addition can change, and become
// floats by long division, which no device rounds differently.
namespace windrow::detail {

/// A float is summed as a whole number of 2^-23 times its region's largest power of two, plus this.
inline constexpr std::uint32_t float_bias = 1U << 24;

/// Three channels of at most 10 bits, in one u32.
struct BitFields {
    std::array<std::uint32_t, 3> shifts{};
    std::array<std::uint32_t, 3> masks{};
};

/// region_stats() of u32 `words` of the labels' shape.
RegionStats measure_bit_fields(gpu::Recorder& recorder, const Regions& regions, const Array& words,
                               const BitFields& fields);

/// What to measure, and the arrays to fill. At least one region.
struct StatsJob {
    Regions regions;
    Array samples;  ///< (height, width, channels), or words of `fields`, or none.
    std::int64_t channels = 0;
    std::optional<BitFields> fields;
    RegionStats stats;
};

void stats_cpu(const StatsJob& job);
void stats_gpu(gpu::Recorder& recorder, const StatsJob& job);

}  // namespace windrow::detail
