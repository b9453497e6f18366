#pragma once

#include <cstdint>
#include <windrow/filters.hpp>
#include <windrow/run.hpp>

// What the command and the Python package tell Mode::automatic about each operation: nanoseconds a
// pixel or element on one AVX2 core, for 8-bit RGB and default options. An operation that is not
// here takes a CPU less time than its data takes to reach a GPU and return.
namespace windrow::detail {

inline constexpr double superpixels_ns = 15;  ///< By either method.
inline constexpr double components_ns = 2;
inline constexpr double trace_ns = 10;  ///< Only the filtering and labelling that a GPU takes over.
inline constexpr double sort_ns = 12;

constexpr double denoise_ns(const DenoiseOptions& options) {
    constexpr double median_tap_ns = 0.05;
    constexpr double bilateral_tap_ns = 0.25;
    const double side = options.radius > 0 ? (2.0 * options.radius) + 1 : 0;
    return (median_tap_ns * options.median * options.median) + (bilateral_tap_ns * side * side);
}

/// Of `pixels` that each take `ns`, and move `bytes` up and down together.
constexpr Workload workload_of(std::int64_t pixels, double ns, std::int64_t bytes) {
    return {.cpu_seconds = ns * 1e-9 * static_cast<double>(pixels),
            .transfer_bytes = bytes * pixels};
}

}  // namespace windrow::detail
