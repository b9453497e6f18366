#pragma once

#include <array>
#include <windrow/image.hpp>

#include "gpu/recorder.hpp"
#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// In pixels.
inline constexpr float most_deconvolved_blur = 2;

/// Whether deconvolve() takes a picture of this size. It needs 80 bytes a pixel.
bool can_deconvolve(const Pixels& pixels);

/// The picture of flat areas and crisp edges that, damaged in this way, best matches an image of
/// to_rgba8(). The same bytes on every device.
Image deconvolve(const Image& rgba, const Damage& damage);

/// Values are luma, red less luma, blue less luma and alpha, premultiplied, in 256ths of a level.
struct DeconvolutionPlan {
    static constexpr int tap_bits = 13;
    static constexpr int most_taps = 13;

    /// A separable filter, from its middle outwards. Luma and alpha have the first taps, and chroma
    /// the second. The picture is mirrored at its border.
    struct Filter {
        int radius = 0;
        std::array<std::array<std::int32_t, most_taps>, 2> taps{};
    };

    Filter blur;
    Filter blur_twice;
    /// In 256ths: how much chroma's misfit counts, and how much it counts towards an edge.
    std::int32_t chroma_trust = 0;
    std::int32_t chroma_in_edges = 0;
    /// In 4096ths: how strongly equal neighbours pull at each other.
    std::int32_t smoothing = 0;
    /// In sixteenths of a level: the difference at which a quarter of that pull is left.
    std::int32_t edge = 0;
    /// For each round, the share of its last move that a pixel repeats, in 256ths.
    std::vector<std::int32_t> momenta;
};

DeconvolutionPlan plan_deconvolution(const Damage& damage, double patience);

void deconvolve_cpu(const Image& rgba, const DeconvolutionPlan& plan, const Image& result);
void deconvolve_gpu(gpu::Recorder& recorder, const Image& rgba, const DeconvolutionPlan& plan,
                    const Image& result);

}  // namespace windrow::detail::tracing
