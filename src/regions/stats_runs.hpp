#pragma once

#include <cstdint>
#include <windrow/dtype.hpp>

// What region_stats() totals for each region and channel on the CPU.
namespace windrow::detail::stats_runs {

using Word = std::uint64_t;

/// Σv, Σv² as two sums that cannot overflow, of its low and high halves, and the keys of the least
/// sample, inverted, and of the greatest. An integer's key, and its v, is itself plus bias_of().
enum Moment { sum_v, low_squares, high_squares, least, greatest };
inline constexpr std::int64_t moment_words = greatest + 1;

/// Adds a run of pixels to the moments of all their channels, which follow each other. Floats
/// have, for each channel, the exponent that they are counted by.
using RunAdder = void (*)(const void* samples, std::int64_t pixels, const std::uint32_t* exponents,
                          Word* moments);

/// A RunAdder reads up to so many bytes past its run.
inline constexpr std::int64_t run_overread = 16;
/// Longer runs would overflow its sums.
inline constexpr std::int64_t max_run_pixels = 16384;
inline constexpr std::int64_t max_run_channels = 4;

/// Each is null where only scalar code will do.
struct RunAdders {
    RunAdder sums = nullptr;      ///< Of integers it finds the extremes too.
    RunAdder extremes = nullptr;  ///< Of floats.
};

/// Those that use vectors, for the types of pictures and of CT scans.
RunAdders vector_adders(DType dtype, std::int64_t channels);

}  // namespace windrow::detail::stats_runs
