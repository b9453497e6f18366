#include "trace/medians.hpp"

#include "trace/sampling.hpp"

namespace windrow::detail::tracing {

std::vector<std::uint8_t> take_medians(const Pixels& seen, const Damage& damage,
                                       Painting& painting) {
    constexpr std::size_t least_pixels = 24;
    constexpr float near_black = 28;
    const int depth = 1 + static_cast<int>(2.5F * damage.chroma_blur);
    const Labels& labels = painting.labels;
    std::vector<std::vector<std::uint32_t>> interiors(painting.paints.size());
    for (int y = 0; y < labels.height; y += row_step(seen)) {
        for (Cell at{0, y}; at.x < labels.width; ++at.x) {
            bool deep = true;
            for (int step = depth; step > 0 && deep; --step) {
                deep = std::ranges::all_of(eight_ways, [&](Cell way) {
                    return labels.clamped(at + (way * step)) == labels[at];
                });
            }
            if (deep) {
                interiors[labels[at]].push_back(seen[at]);
            }
        }
    }
    std::vector<std::uint8_t> thin(interiors.size(), 1);
    for (std::size_t paint = 0; paint < interiors.size(); ++paint) {
        thin[paint] = painting.paints[paint].solid() ? 1 : 0;
        if (thin[paint] == 0) {
            continue;
        }
        if (interiors[paint].size() < least_pixels) {
            // A thin stroke never shows all of its ink, and takes a tinge from its surroundings.
            Color& ink = painting.paints[paint].color;
            if (ink.a == 255 && luma(ink) < near_black && chroma_of(ink) < near_black) {
                ink = {0, 0, 0, 255};
                thin[paint] = 0;
            }
            continue;
        }
        std::uint32_t median = 0;
        std::vector<float> levels(interiors[paint].size());
        for (const int shift : {0, 8, 16, 24}) {
            std::ranges::transform(interiors[paint], levels.begin(), [&](std::uint32_t pixel) {
                return static_cast<float>((pixel >> shift) & 0xff);
            });
            median |= static_cast<std::uint32_t>(quantile(levels, 0.5)) << shift;
        }
        painting.paints[paint].color = unpack(median);
        thin[paint] = 0;
    }
    return thin;
}

}  // namespace windrow::detail::tracing
