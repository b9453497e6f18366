#include "morphology/distance.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <windrow/morphology.hpp>

#include "core/extents.hpp"
#include "core/fail.hpp"
#include "primitives/flags.hpp"

namespace windrow {

using namespace detail;

namespace {

constexpr std::string_view distance_name = "distance_transform";
constexpr int most_units_in_a_step = 100;
constexpr double max_anisotropy = 1e6;

/// Whole weights if the steps have a common unit and the squares fit, and otherwise real ones.
Metric metric_of(const std::array<double, 3>& spacing, const Extent& extent) {
    const auto [least, most] = std::ranges::minmax(std::span(spacing).last(extent.axes));
    require(most <= least * max_anisotropy, distance_name, ": one spacing is at most ",
            max_anisotropy, " times another, got ", most, " and ", least);
    Metric real{.is_whole = false, .unit = static_cast<float>(least)};
    for (int axis = 3 - extent.axes; axis < 3; ++axis) {
        real.weights[axis] = std::pow(spacing[axis] / least, 2);
    }
    for (int units = 1; units <= most_units_in_a_step; ++units) {
        Metric whole{.unit = static_cast<float>(least / units)};
        double diagonal = 0;
        for (int axis = 3 - extent.axes; axis < 3; ++axis) {
            const double step = spacing[axis] / least * units;
            whole.is_whole &= std::abs(step - std::round(step)) <= 2e-7 * step;
            whole.weights[axis] = std::pow(std::round(step), 2);
            diagonal += whole.weights[axis] * std::pow(sides_of(extent)[axis], 2);
        }
        if (whole.is_whole) {
            return diagonal < whole_far ? whole : real;
        }
    }
    return real;
}

}  // namespace

Array distance_transform(const Array& flags, const DistanceOptions& options) {
    const Extent extent = extent_of(distance_name, "flags", flags);
    const Metric metric =
        metric_of(checked_spacing(distance_name, options.spacing, extent), extent);
    const Array bytes = byte_flags(distance_name, "flags", flags);
    if (extent.pixels() == 0) {
        return Array::empty(flags.device(), DType::f32, pixel_shape(extent));
    }
    gpu::Recorder recorder(flags.device(), distance_name);
    return flags.device().is_gpu() ? distances_gpu(recorder, bytes, extent, metric)
                                   : distances_cpu(bytes, extent, metric);
}

}  // namespace windrow
