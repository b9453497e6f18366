#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <windrow/filters.hpp>

#include "core/fail.hpp"
#include "core/images.hpp"
#include "filters/separable.hpp"
#include "primitives/band_ranges.hpp"

namespace windrow {

using namespace detail;

namespace {

constexpr double sigmas_in_reach = 4;
constexpr double max_sigma = 1000;  // In pixels. It bounds the work for one.

Taps gaussian_taps(double sigma, Coding coding) {
    if (sigma > max_sigma) {
        fail(ErrorCode::limit_exceeded, "gaussian: sigma is at most ", max_sigma, " pixels, got ",
             sigma);
    }
    const std::int64_t reach = std::lround(sigmas_in_reach * sigma);
    if (reach == 0) {
        return {};
    }
    std::vector<double> bell;
    for (std::int64_t tap = -reach; tap <= reach; ++tap) {
        bell.push_back(std::exp(-0.5 * std::pow(static_cast<double>(tap) / sigma, 2)));
    }
    const double total = std::accumulate(bell.begin(), bell.end(), 0.0);
    Taps taps{.reach = reach};
    for (const double height : bell) {
        // Rounded down, so that no sum overflows.
        taps.weights.push_back(
            coding == Coding::real
                ? std::bit_cast<std::uint32_t>(static_cast<float>(height / total))
                : static_cast<std::uint32_t>(height / total * 0xffffffffU));
    }
    return taps;
}

KeySpan span_of(gpu::Recorder& recorder, const Raster& source) {
    const std::vector<std::uint32_t> keys = band_keys(recorder, source).read<std::uint32_t>();
    KeySpan span{.low = ~keys[0]};
    for (std::size_t band = 0; band < keys.size() / 2; ++band) {
        span.low = std::min(span.low, ~keys[2 * band]);
        span.high = std::max(span.high, keys[(2 * band) + 1]);
    }
    return span;
}

}  // namespace

Image gaussian(const Image& image, const GaussianOptions& options) {
    require(options.sigma >= 0, "gaussian: sigma must be at least 0, got ", options.sigma);
    const Raster& source = any_raster_of(image);
    gpu::Recorder recorder(source.device(), "gaussian");
    CodedRaster coded{source, source.dtype == DType::f32 ? Coding::real : Coding::fixed};
    if (coded.coding == Coding::fixed && size_of(source.dtype) == 4) {
        coded.span = span_of(recorder, source);
    }
    AxisTaps taps;
    for (int axis = 3 - source.extent.axes; axis < 3; ++axis) {
        taps[axis] = gaussian_taps(options.sigma / source.spacing[axis], coded.coding);
    }
    return image_of(source.device().is_gpu() ? separable_gpu(recorder, coded, taps)
                                             : separable_cpu(coded, taps));
}

}  // namespace windrow
