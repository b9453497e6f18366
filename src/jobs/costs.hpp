#pragma once

#include <cstdint>
#include <optional>
#include <windrow/filters.hpp>
#include <windrow/morphology.hpp>
#include <windrow/run.hpp>

// What the command and the Python package tell Mode::automatic about each operation. One that is
// not here takes a CPU less time than its data takes to reach a GPU and return.
namespace windrow::detail {

/// For each pixel or element.
struct Cost {
    double ns = 0;  ///< On one AVX2 core, for 8-bit RGB and default options.
    std::optional<std::int64_t> result_bytes;  ///< By default, as many as its input has.
};

inline constexpr Cost superpixels_cost{15, 4};  ///< By either method.
inline constexpr Cost components_cost{2, 4};
/// Only the filtering and labelling that a GPU takes over, from which RGBA and labels come back.
inline constexpr Cost trace_cost{10, 8};
inline constexpr Cost sort_cost{12};
inline constexpr Cost sort_by_key_cost{2 * sort_cost.ns};

/// Smaller cells cost more a pixel, and so does merging them.
constexpr Cost oversampled_cost(int oversample) {
    return {superpixels_cost.ns * (oversample > 1 ? 3.5 : 1), superpixels_cost.result_bytes};
}

constexpr Cost denoise_cost(const DenoiseOptions& options) {
    constexpr double median_tap_ns = 0.05;
    constexpr double bilateral_tap_ns = 0.25;
    const double side = options.radius > 0 ? (2.0 * options.radius) + 1 : 0;
    return {(median_tap_ns * options.median * options.median) + (bilateral_tap_ns * side * side)};
}

inline constexpr Cost otsu_cost{4, 0};
inline constexpr Cost fill_holes_cost{3, 1};
inline constexpr Cost distance_cost{5, 4};
inline constexpr Cost maxima_cost{7, 4};
inline constexpr Cost watershed_cost{8, 4};

/// A sigma or radius, or 0 for one that the operation is going to refuse.
constexpr double plausible_reach(double reach) { return reach > 0 && reach <= 1e6 ? reach : 0; }

/// For each sample, as is the next.
constexpr Cost gaussian_cost(const GaussianOptions& options) {
    return {1 + (0.8 * plausible_reach(options.sigma))};
}

constexpr Cost dilate_cost(const MorphologyOptions& options) {
    return {options.footprint == Footprint::disc ? 2 + (0.6 * plausible_reach(options.radius)) : 2};
}

/// Of two operations in turn, with the first one's result staying on the device.
constexpr Cost chained(const Cost& first, const Cost& second) {
    return {first.ns + second.ns, second.result_bytes ? second.result_bytes : first.result_bytes};
}

constexpr Workload workload_of(const Cost& cost, std::int64_t elements, std::int64_t input_bytes) {
    return {.cpu_seconds = cost.ns * 1e-9 * static_cast<double>(elements),
            .transfer_bytes =
                input_bytes + (cost.result_bytes ? *cost.result_bytes * elements : input_bytes)};
}

/// For a picture that has not been decoded yet, and is taken for 8-bit RGB.
constexpr Workload workload_of(const Cost& cost, std::int64_t pixels) {
    return workload_of(cost, pixels, 3 * pixels);
}

}  // namespace windrow::detail
