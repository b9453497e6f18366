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

/// What is added to a sample to make it unsigned.
constexpr std::uint32_t bias_of(DType dtype) {
    if (dtype == DType::i8 || dtype == DType::i16 || dtype == DType::i32) {
        return 1U << ((8 * size_of(dtype)) - 1);
    }
    return dtype == DType::f32 ? float_bias : 0;
}

/// Three channels of at most 10 bits, in one u32.
struct BitFields {
    std::array<std::uint32_t, 3> shifts{};
    std::array<std::uint32_t, 3> masks{};
};

/// region_stats() without the minimum and maximum.
RegionStats measure_moments(const Regions& regions, const Image& image);

/// The same, of u32 `words` of the labels' shape.
RegionStats measure_bit_fields(gpu::Recorder& recorder, const Regions& regions, const Array& words,
                               const BitFields& fields);

/// What to measure, and the arrays to fill. At least one region.
struct StatsJob {
    Regions regions;
    Extent extent;
    Array samples;  ///< `channels` for each pixel, or words of `fields`, or none.
    std::int64_t channels = 0;
    std::optional<BitFields> fields;
    bool extremes = false;  ///< Whether to give the minimum and maximum.
    RegionStats stats;
};

void stats_cpu(const StatsJob& job);
void stats_gpu(gpu::Recorder& recorder, const StatsJob& job);

}  // namespace windrow::detail
