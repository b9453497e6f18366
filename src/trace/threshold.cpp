#include "trace/threshold.hpp"

#include <bit>

#include "core/interrupt.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr std::uint32_t paper = 0;
constexpr std::uint32_t ink = 1;

float lightness(std::uint32_t pixel) {
    const Color color = unpack(pixel);
    return luma(color) + 255 - color.a;
}

/// The pixels of each whole level of lightness.
using Tones = std::array<ColorMean, 256>;

/// The colour that this share of the pixels are darker than, or `otherwise` if there are none.
Color tone_at(const Tones& tones, double share, Color otherwise) {
    double left = 0;
    for (const ColorMean& tone : tones) {
        left += share * tone.weight();
    }
    for (const ColorMean& tone : tones) {
        left -= tone.weight();
        if (left < 0) {
            return tone.mean();
        }
    }
    return otherwise;
}

}  // namespace

Painting paint_by_threshold(Scene& scene, double threshold) {
    // Between whole levels, so that a pixel at the threshold is paper however it is rounded.
    const auto limit = static_cast<float>((threshold < 1 ? threshold * 255 : threshold) - 0.01);
    Field<float> levels{scene.pixels.width, scene.pixels.height, {}};
    Painting painting{scene.pixels, {}};
    std::array<Tones, 2> tones;
    levels.values.reserve(painting.labels.values.size());
    for (std::uint32_t& label : painting.labels.values) {
        const std::uint32_t pixel = label;
        const float level = levels.values.emplace_back(lightness(pixel));
        label = level < limit ? ink : paper;
        tones[label][std::clamp<long>(std::lround(level), 0, 255)].add(unpack(pixel));
    }
    // Much of the ink is in thin lines, which antialiasing has lightened.
    painting.paints = {{tone_at(tones[paper], 0.5, {255, 255, 255, 255})},
                       {tone_at(tones[ink], 0.2, {0, 0, 0, 255})}};
    // Paper is there or it is not, even if a white shape on nothing has the same lightness.
    Color& ground = painting.paints[paper].color;
    ground = ground.a < 128 ? Color{} : ground * (255 / ground.a);
    std::ranges::for_each(painting.paints, settle_opacity);

    for (int y = 0; y < levels.height; ++y) {
        poll_interrupt();
        for (Cell at{0, y}; at.x < levels.width; ++at.x) {
            float darkest = levels[at];
            float lightest = darkest;
            for (const Cell way : four_ways) {
                darkest = std::min(darkest, levels.clamped(at + way));
                lightest = std::max(lightest, levels.clamped(at + way));
            }
            const bool on_edge = darkest < limit && lightest >= limit;
            const float cover = on_edge ? 0.5F + ((limit - levels[at]) / (lightest - darkest))
                                        : static_cast<float>(painting.labels[at] == ink);
            scene.pixels[at] = std::bit_cast<std::uint32_t>(
                to_rgba(blend(ground, painting.paints[ink].color, std::clamp(cover, 0.F, 1.F))));
        }
    }
    return painting;
}

}  // namespace windrow::detail::tracing
