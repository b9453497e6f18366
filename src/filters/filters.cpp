#include "filters/filters.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.hpp"

namespace windrow {

using namespace detail;

namespace {

constexpr int fraction_bits = 12;
// A weight at t = 0 is about 2^26.6, so these make the centre's weight 24,572 and 1,572,671.
constexpr int narrow_centre_octaves = 12;
constexpr int wide_centre_octaves = 6;
// From the narrow centre's weight to below 1, with room for the rounding of the gain.
constexpr double narrow_weight_octaves = 14.7;
// Beyond this many octaves every weight is zero.
constexpr double max_octaves = 22;

void check_sigmas(std::string_view operation, const BilateralOptions& options) {
    for (const auto& [name, sigma] : {std::pair("sigma_space", options.sigma_space),
                                      std::pair("sigma_color", options.sigma_color)}) {
        require(sigma > 0, operation, ": ", name, " must be above 0, got ", sigma);
    }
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
    // Each weight loses up to 1 to truncation, and is zero anyway past 4.5 sigmas.
    const double truncation =
        ((side * side) - 1) * std::min(255.0, 4.5 * options.sigma_color) / 24572;
    // The power of two is off by up to 0.3%, and samples that count lie within 2.5 sigmas.
    const double approximation = 0.003 * 2.5 * options.sigma_color;
    // The CPU relies on the weight at max_narrow_difference being zero.
    const double octaves_at_limit =
        octaves_per_square(options.sigma_color) * max_narrow_difference * max_narrow_difference;
    return options.sigma_color >= 1 && octaves_at_limit > narrow_weight_octaves &&
           truncation + approximation < 0.48;
}

/// `value` as gain * 2^-bits, with as many bits as keep the gain within `max_gain`.
std::pair<std::uint32_t, int> to_fixed(double value, double max_gain) {
    int bits = 0;
    while (bits < 31 && std::ldexp(value, bits + 1) <= max_gain) {
        ++bits;
    }
    return {static_cast<std::uint32_t>(std::lround(std::min(std::ldexp(value, bits), max_gain))),
            bits};
}

BilateralWeights plan_weights(DType dtype, const BilateralOptions& options) {
    const double level = dtype == DType::u8 ? 1 : dtype == DType::u16 ? 257 : 1 / 255.0;
    const double color = octaves_per_square(options.sigma_color * level);
    const double space = std::min(octaves_per_square(options.sigma_space), 200.0);
    BilateralWeights weights{.radius = options.radius};
    if (dtype == DType::f32) {
        weights.real_gain = static_cast<float>(std::sqrt(color));
        weights.real_space = static_cast<float>(space);
        return weights;
    }

    const bool narrow = dtype == DType::u8 && narrow_is_accurate(options);
    // Each limit on the gain keeps its largest product, and what is added to that, below 2^32.
    const auto [gain, bits] = narrow ? to_fixed(color, 6000)
                                     : to_fixed(std::ldexp(std::sqrt(color), fraction_bits), 65535);
    weights.arithmetic = narrow ? BilateralArithmetic::narrow : BilateralArithmetic::wide;
    weights.gain = gain;
    weights.shift = narrow ? bits - fraction_bits : bits;
    const double centre = (narrow ? narrow_centre_octaves : wide_centre_octaves) / 2.0;
    for (int distance = 0; distance <= max_bilateral_radius; ++distance) {
        const double octaves = centre + std::min(space * distance * distance, max_octaves);
        weights.space[distance] = static_cast<std::uint32_t>(
            std::llround(std::ldexp(octaves, narrow ? bits : fraction_bits)));
    }
    return weights;
}

}  // namespace

Image median(const Image& image, const MedianOptions& options) {
    require(options.size == 3 || options.size == 5, "median: size must be 3 or 5, got ",
            options.size);
    return image.device().is_gpu() ? median_gpu(image, options.size)
                                   : median_cpu(image, options.size);
}

Image bilateral(const Image& image, const BilateralOptions& options) {
    check_radius("bilateral", options.radius, 1);
    check_sigmas("bilateral", options);
    const BilateralWeights weights = plan_weights(image.dtype(), options);
    if (image.device().is_gpu()) {
        return bilateral_gpu(image, weights);
    }
    return weights.arithmetic == BilateralArithmetic::narrow ? bilateral_narrow_cpu(image, weights)
                                                             : bilateral_cpu(image, weights);
}

Image denoise(const Image& image, const DenoiseOptions& options) {
    const BilateralOptions smoothing{options.radius, options.sigma_space, options.sigma_color};
    require(static_cast<bool>(image), "denoise: the image is null");
    require(options.median == 0 || options.median == 3 || options.median == 5,
            "denoise: median must be 0, 3 or 5, got ", options.median);
    check_radius("denoise", options.radius, 0);
    check_sigmas("denoise", smoothing);
    const Image despeckled = options.median == 0 ? image : median(image, {options.median});
    return options.radius == 0 ? despeckled : bilateral(despeckled, smoothing);
}

}  // namespace windrow
