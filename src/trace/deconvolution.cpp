// Minimises the squared misfit through the blur, plus a price on differences between neighbours
// that grows ever more slowly with their size, within black and white. The steps are projected
// gradients with momentum: Beck and Teboulle, "Fast gradient-based algorithms for constrained total
// variation image denoising and deblurring problems" (2009).

#include "trace/deconvolution.hpp"

#include "core/images.hpp"
#include "trace/gaussian.hpp"

namespace windrow::detail::tracing {
namespace {

using Plan = DeconvolutionPlan;

std::int32_t to_fixed_point(double value, double one) {
    return static_cast<std::int32_t>(std::lround(value * one));
}

std::vector<double> applied_twice(const std::vector<double>& taps) {
    const int radius = static_cast<int>(taps.size()) - 1;
    std::vector<double> twice((2 * radius) + 1);
    for (int i = -radius; i <= radius; ++i) {
        for (int j = std::max(-radius, -i); j <= radius; ++j) {
            twice[i + j] += taps[std::abs(i)] * taps[std::abs(j)];
        }
    }
    return twice;
}

/// The taps sum to exactly one, so that flat areas stay as they are.
void set_taps(Plan::Filter& filter, int kind, const std::vector<double>& taps) {
    filter.taps[kind][0] = 1 << Plan::tap_bits;
    for (int i = 1; i < std::ssize(taps); ++i) {
        filter.taps[kind][i] = to_fixed_point(taps[i], 1 << Plan::tap_bits);
        filter.taps[kind][0] -= 2 * filter.taps[kind][i];
        filter.radius = filter.taps[kind][i] > 0 ? std::max(filter.radius, i) : filter.radius;
    }
}

}  // namespace

bool can_deconvolve(const Pixels& pixels) {
    constexpr std::size_t most_pixels = 1 << 22;
    constexpr int longest_side = 1 << 14;
    return std::min(pixels.width, pixels.height) >= Plan::most_taps &&
           std::max(pixels.width, pixels.height) <= longest_side &&
           pixels.values.size() <= most_pixels;
}

DeconvolutionPlan plan_deconvolution(const Damage& damage, double patience) {
    Plan plan;
    for (const int kind : {0, 1}) {
        const std::vector<double> taps =
            gaussian_taps(kind == 0 ? damage.blur : damage.chroma_blur);
        set_taps(plan.blur, kind, taps);
        set_taps(plan.blur_twice, kind, applied_twice(taps));
    }
    const bool jpeg = damage.chroma_blur > damage.blur;
    plan.chroma_trust = jpeg ? to_fixed_point(0.4, 256) : 256;
    plan.chroma_in_edges = jpeg ? to_fixed_point(0.12, 256) : 64;

    // Blur weakens the misfit that a false detail causes, and with it the need to resist.
    const double noise = damage.grain + damage.ringing;
    const double kept = 1 / (1 + (6 * square(damage.blur)));
    const double smoothing = 0.012 + (kept * ((0.7 * damage.grain) + (0.3 * damage.ringing)));
    plan.smoothing = to_fixed_point(std::min(smoothing, 7.0), 4096);
    plan.edge = to_fixed_point(damage.blur > 0 ? std::max(8.0, 28 / (1 + (noise / 3))) : 11, 16);

    const double needed = std::min(72.0, (jpeg ? 24 : 14) + (24 * square(damage.blur)));
    const int rounds = std::max(14, static_cast<int>(needed * patience));
    for (int round = 0; round < rounds; ++round) {
        const double most = 1 - (4.0 / rounds);
        plan.momenta.push_back(to_fixed_point(std::min(round / (round + 3.0), most), 256));
    }
    return plan;
}

Image deconvolve(const Image& rgba, const Damage& damage) {
    const Plan plan = plan_deconvolution(damage, patience_for(rgba.width() * rgba.height()));
    Image result = empty_like(rgba);
    if (rgba.device().is_gpu()) {
        gpu::Recorder recorder(rgba.device(), "trace");
        deconvolve_gpu(recorder, rgba, plan, result);
    } else {
        deconvolve_cpu(rgba, plan, result);
    }
    return result;
}

}  // namespace windrow::detail::tracing
