#include "primitives/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <windrow/primitives.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "primitives/inputs.hpp"
#include "primitives/keys.hpp"

namespace windrow {
namespace detail {
namespace {

/// Up to here a float holds every bin's number, and the counts fit the least binding.
constexpr std::int64_t max_bins = 1 << 24;

template <class T>
T clamped(double value) {
    using Limits = std::numeric_limits<T>;
    return static_cast<T>(std::clamp<double>(value, Limits::lowest(), Limits::max()));
}

/// None if no value of the type lies in the range. As in NumPy, edges for floats are rounded to
/// floats, so that 0.7f is not below the edge 0.7.
template <class T>
std::optional<Binning> cut_range(std::int64_t bins, double low, double high) {
    using Limits = std::numeric_limits<T>;
    const double last = Limits::is_integer ? std::floor(high) : high;
    if (last < Limits::lowest()) {
        return std::nullopt;
    }
    const double width = (high - low) / static_cast<double>(bins);
    Binning binning{.bins = bins,
                    .greatest_key = ordered_key(clamped<T>(last)),
                    .origin = clamped<float>(low),
                    .scale = clamped<float>(1 / width)};
    for (std::int64_t bin = 0; bin < bins; ++bin) {
        const double edge = low + (static_cast<double>(bin) * width);
        const double first = Limits::is_integer ? std::ceil(edge) : edge;
        if (first > std::min<double>(last, Limits::max())) {
            break;
        }
        binning.edges.push_back(ordered_key(clamped<T>(first)));
    }
    return binning.edges.empty() ? std::nullopt : std::optional(std::move(binning));
}

std::optional<Binning> make_binning(DType dtype, const HistogramOptions& options) {
    const std::int64_t bins = options.bins;
    if (!options.range) {
        require(dtype != DType::f32, "histogram: f32 values need a range");
        return Binning{bins};
    }
    const auto [low, high] = *options.range;
    require(low < high && std::isfinite(high - low),
            "histogram: the range must be finite and rise, got ", low, " to ", high);
    if (dtype == DType::f32) {
        return cut_range<float>(bins, low, high);
    }
    return dtype == DType::i32 ? cut_range<std::int32_t>(bins, low, high)
                               : cut_range<std::uint32_t>(bins, low, high);
}

}  // namespace
}  // namespace detail

Array histogram(const Array& values, const HistogramOptions& options) {
    using namespace detail;
    require_input("histogram", "values", values,
                  {DType::u8, DType::u16, DType::u32, DType::i32, DType::f32});
    require(options.bins >= 1 && options.bins <= max_bins, "histogram: bins must be 1 to ",
            max_bins, ", got ", options.bins);
    const std::optional<Binning> binning = make_binning(values.dtype(), options);
    if (!binning || capacity_elements(values) == 0) {
        return Array::zeros(values.device(), DType::u32, {options.bins});
    }
    gpu::Recorder recorder(values.device(), "histogram");
    return values.device().is_gpu() ? histogram_gpu(recorder, values, *binning)
                                    : histogram_cpu(values, *binning);
}

}  // namespace windrow
