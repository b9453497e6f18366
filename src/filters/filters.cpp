#include "filters/filters.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "filters/band_filters.hpp"
#include "primitives/band_ranges.hpp"
#include "primitives/rows.hpp"

namespace windrow {

using namespace detail;

namespace {

constexpr int fraction_bits = 12;
// A weight at t = 0 is about 2^26.6, so these make the centre's weight 32,649 and 1,554,017.
constexpr double narrow_centre_octaves = 11.575;
constexpr double wide_centre_octaves = 6;
// This many octaves below the centre's, a weight is zero.
constexpr double narrow_zero_octaves = 15.25;
constexpr double wide_zero_octaves = 22;

// A neighbour so many sigmas away has under 1% of the centre's weight.
constexpr double most_sigmas_apart = 3;

void check_options(std::string_view operation, const Raster& source,
                   const BilateralOptions& options) {
    for (const auto& [name, sigma] : {std::pair("sigma_space", options.sigma_space),
                                      std::pair("sigma_color", options.sigma_color)}) {
        require(sigma > 0, operation, ": ", name, " must be above 0, got ", sigma);
    }
    given_ranges(operation, source, options.range, options.band_ranges);
    const double nearest = std::ranges::min(source.spacing);
    require(
        options.radius == 0 || nearest <= std::max(1.0, most_sigmas_apart * options.sigma_space),
        operation, ": sigma_space is in the unit of the spacing, and ", options.sigma_space,
        " reaches no voxel, of which the nearest is ", nearest, " away");
}

/// The same filter, with `sigma_color` in levels of the type's whole range.
BilateralOptions in_whole_range(DType dtype, BilateralOptions options) {
    if (const auto range = std::exchange(options.range, std::nullopt)) {
        options.sigma_color *= std::max((range->high - range->low) / white_of(dtype),
                                        std::numeric_limits<double>::min());
    }
    return options;
}

void check_radius(std::string_view operation, int radius, int least) {
    require(radius >= least && radius <= max_bilateral_radius, operation, ": radius must be ",
            least, " to ", max_bilateral_radius, ", got ", radius);
}

/// The octaves by which a Gaussian falls for each unit of squared distance.
double octaves_per_square(double sigma) {
    return std::numbers::log2e / 2 / std::max(sigma * sigma, 1e-30);
}

/// Whether narrow arithmetic stays within half a level, which leaves the other half for rounding.
bool narrow_is_accurate(const BilateralOptions& options) {
    const double side = (2 * options.radius) + 1;
    // Each weight loses up to 1 to truncation, and is zero anyway past 4.6 sigmas.
    const double truncation =
        ((side * side) - 1) * std::min(255.0, 4.6 * options.sigma_color) / 32649;
    // The power of two is off by up to 0.2%, and samples that count lie within 2.5 sigmas.
    const double approximation = 0.002 * 2.5 * options.sigma_color;
    // The first is greatest where the centre has all the weight, and the second where it has half
    // or less. Over 48 taps they never add up to half a level.
    const bool accurate = options.radius <= 3 || truncation + approximation < 0.48;
    // Outside these sigmas, the gain has too few bits.
    return accurate && options.sigma_color >= 1 && options.sigma_color <= 100;
}

/// The most fraction bits, up to 31, with which `value` stays within `limit`.
int fitting_bits(double value, double limit) {
    return static_cast<int>(std::clamp(std::floor(std::log2(limit / value)), 0.0, 31.0));
}

std::uint32_t to_fixed(double value, int bits) {
    return static_cast<std::uint32_t>(std::llround(std::ldexp(value, bits)));
}

/// Each holds half of the centre's octaves.
auto space_terms(double space, double centre_octaves, double zero_octaves, int bits) {
    decltype(BilateralWeights::space) terms{};
    for (int distance = 0; distance <= max_bilateral_radius; ++distance) {
        terms[distance] = to_fixed(
            (centre_octaves / 2) + std::min(space * distance * distance, zero_octaves), bits);
    }
    return terms;
}

BilateralWeights plan_weights(DType dtype, const BilateralOptions& options) {
    const double level = white_of(dtype) / 255;
    const double color = octaves_per_square(options.sigma_color * level);
    const double space = std::min(octaves_per_square(options.sigma_space), 200.0);
    if (dtype == DType::f32) {
        return {.radius = options.radius,
                .arithmetic = BilateralArithmetic::real,
                .real_gain = static_cast<float>(std::sqrt(color)),
                .real_space = static_cast<float>(space)};
    }
    if (dtype == DType::u8 && narrow_is_accurate(options)) {
        // The gain fits 15 bits. The greatest t fits 32: that of four channels, two axes, and a
        // pixel that is left out.
        const double greatest =
            (color * 4 * 255 * 255) + narrow_centre_octaves + (3 * narrow_zero_octaves);
        const int bits = std::min(fitting_bits(color, 32766), fitting_bits(greatest, 4.29e9));
        return {.radius = options.radius,
                .arithmetic = BilateralArithmetic::narrow,
                .gain = to_fixed(color, bits),
                .shift = static_cast<std::uint32_t>(bits - fraction_bits),
                .space = space_terms(space, narrow_centre_octaves, narrow_zero_octaves, bits),
                .zero_term = to_fixed(narrow_zero_octaves, bits)};
    }
    // Its product with a difference fits 32 bits.
    constexpr double max_gain = 65535;
    const double gain = std::min(std::ldexp(std::sqrt(color), fraction_bits), max_gain);
    const int bits = fitting_bits(gain, max_gain);
    return {.radius = options.radius,
            .arithmetic = BilateralArithmetic::wide,
            .gain = to_fixed(gain, bits),
            .shift = static_cast<std::uint32_t>(bits),
            .space = space_terms(space, wide_centre_octaves, wide_zero_octaves, fraction_bits)};
}

BandWeights plan_band_weights(const Raster& source, const std::vector<ValueRange>& ranges,
                              const BilateralOptions& options) {
    BandWeights weights;
    std::array<std::int32_t, 3> most{};
    for (int axis = 0; axis < 3; ++axis) {
        most[axis] =
            as_i32(std::min<std::int64_t>(options.radius, sides_of(source.extent)[axis] - 1));
    }
    for (std::int32_t z = -most[0]; z <= most[0]; ++z) {
        for (std::int32_t y = -most[1]; y <= most[1]; ++y) {
            for (std::int32_t x = -most[2]; x <= most[2]; ++x) {
                const std::array offset{z, y, x};
                double squares = 0;
                for (int axis = 0; axis < 3; ++axis) {
                    const double sigmas = offset[axis] * source.spacing[axis] / options.sigma_space;
                    squares += sigmas * sigmas;
                }
                if (const double octaves = squares * octaves_per_square(1);
                    octaves < weightless_octaves) {
                    weights.taps.push_back({offset, static_cast<float>(octaves)});
                    std::ranges::transform(weights.reach, offset, weights.reach.begin(),
                                           std::ranges::max);
                }
            }
        }
    }
    // Beyond this sigma no weight changes, and scaled differences would only underflow.
    const double sigma = std::min(options.sigma_color, 1e9);
    const double level_gain = std::sqrt(octaves_per_square(sigma) / source.channels.count);
    for (const auto [low, high] : ranges) {
        const double gain = std::clamp(level_gain * 255 / (high - low), 0x1p-126, 0x1p126);
        weights.scales.push_back({static_cast<float>(gain), static_cast<float>(1 / gain)});
    }
    return weights;
}

/// Puts the source's masked pixels back into what a CPU filter made of it.
Raster with_masked_kept(const Raster& source, Raster result) {
    const RasterView from = host_view(source);
    const RasterView to = host_view(result);
    const std::int64_t bytes = source.pixel_bytes();
    cpu::parallel_for(
        source.device(), source.mask ? source.extent.rows() : 0,
        ceil_div(cpu::copy_grain, source.row_bytes()), [&](std::int64_t first, std::int64_t last) {
            for (std::int64_t y = first; y < last; ++y) {
                for_each_gap(mask_row(source, y), from.width, [&](auto begin, auto end) {
                    std::copy_n(row<const std::byte>(from, y) + (begin * bytes),
                                (end - begin) * bytes, row<std::byte>(to, y) + (begin * bytes));
                });
            }
        });
    return result;
}

Raster median_of(gpu::Recorder& recorder, const Raster& source, int size) {
    const bool are_bands = source.channels.meaning == Meaning::bands;
    if (source.device().is_gpu()) {
        return (are_bands ? band_median_gpu : median_gpu)(recorder, source, size);
    }
    return with_masked_kept(source, (are_bands ? band_median_cpu : median_cpu)(source, size));
}

Raster bilateral_of(gpu::Recorder& recorder, const Raster& source,
                    const BilateralOptions& options) {
    const bool on_gpu = source.device().is_gpu();
    if (source.channels.meaning == Meaning::bands) {
        const BandWeights weights = plan_band_weights(
            source, ranges_of(recorder, source, options.range, options.band_ranges), options);
        return on_gpu ? band_bilateral_gpu(recorder, source, weights)
                      : band_bilateral_cpu(source, weights);
    }
    const BilateralWeights weights =
        plan_weights(source.dtype, in_whole_range(source.dtype, options));
    return on_gpu ? bilateral_gpu(recorder, source, weights)
                  : with_masked_kept(source, bilateral_cpu(source, weights));
}

}  // namespace

Image median(const Image& image, const MedianOptions& options) {
    require(options.size == 3 || options.size == 5, "median: size must be 3 or 5, got ",
            options.size);
    gpu::Recorder recorder(image.device(), "median");
    return image_of(median_of(recorder, any_raster_of(image), options.size));
}

Image bilateral(const Image& image, const BilateralOptions& options) {
    check_radius("bilateral", options.radius, 1);
    check_options("bilateral", any_raster_of(image), options);
    gpu::Recorder recorder(image.device(), "bilateral");
    return image_of(bilateral_of(recorder, any_raster_of(image), options));
}

Image denoise(const Image& image, const DenoiseOptions& options) {
    const BilateralOptions smoothing{options.radius, options.sigma_space, options.sigma_color,
                                     options.range, options.band_ranges};
    require(static_cast<bool>(image), "denoise: the image is null");
    require(options.median == 0 || options.median == 3 || options.median == 5,
            "denoise: median must be 0, 3 or 5, got ", options.median);
    check_radius("denoise", options.radius, 0);
    check_options("denoise", any_raster_of(image), smoothing);
    const Image despeckled = options.median == 0 ? image : median(image, {options.median});
    return options.radius == 0 ? despeckled : bilateral(despeckled, smoothing);
}

}  // namespace windrow
