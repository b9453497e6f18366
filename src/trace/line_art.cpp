#include "trace/line_art.hpp"

#include "trace/fringe.hpp"
#include "trace/lighting.hpp"
#include "trace/palette.hpp"

namespace windrow::detail::tracing {
namespace {

/// The paper and the ink, with the pixels that are plainly one of them labelled.
Painting paint_two_tones(const Scene& scene) {
    constexpr std::size_t most_swatches = 1 << 16;
    const std::vector<std::uint32_t>& pixels = scene.pixels.values;
    std::vector<Swatch> swatches;
    for (std::size_t i = 0; i < pixels.size(); i += (pixels.size() / most_swatches) | 1) {
        swatches.push_back({unpack(pixels[i]), 1});
    }
    std::vector<Color> tones = cluster(swatches, 2);
    tones.resize(2, tones[0]);

    // Antialiasing draws the means together. The paper is the median of its side, and the ink, much
    // of which is in thin lines, is near the far end of its own.
    const Color axis = tones[1] - tones[0];
    const auto along = [&](const Swatch& swatch) { return dot(swatch.color, axis); };
    std::ranges::stable_sort(swatches, {}, along);
    const auto first_count = static_cast<std::size_t>(
        std::ranges::upper_bound(swatches, dot(blend(tones[0], tones[1], 0.5F), axis), {}, along) -
        swatches.begin());
    const std::size_t second_count = swatches.size() - first_count;
    const auto depth = [](std::size_t own, std::size_t other) {
        return own / (own >= other ? 2 : 5);
    };
    tones = {swatches[depth(first_count, second_count)].color,
             swatches[swatches.size() - 1 - depth(second_count, first_count)].color};

    Painting painting{scene.pixels, {{tones[0]}, {tones[1]}}};
    constexpr float plainly = 0.12F;
    for (std::uint32_t& label : painting.labels.values) {
        const float share = unmix(unpack(label), tones[0], tones[1]).shares[1];
        label = share < plainly ? 0 : (share > 1 - plainly ? 1 : none);
    }
    return painting;
}

/// Whether the paper has a broad, flat tint on it. Uneven light changes in smaller steps.
bool has_tint(const Painting& painting, Color paper, float near) {
    constexpr float least_step = 26;
    constexpr std::size_t pixels_per_tinted = 200;
    std::vector<std::size_t> areas(painting.paints.size());
    painting.labels.for_each_run(
        [&](Cell first, int end) { areas[painting.labels[first]] += end - first.x; });
    std::vector<Color> papers;
    for (std::size_t i = 0; i < areas.size(); ++i) {
        const Paint& paint = painting.paints[i];
        if (areas[i] * pixels_per_tinted > painting.labels.values.size() &&
            distance(paint.color, paper) <= near) {
            if (!paint.solid()) {
                return false;
            }
            papers.push_back(paint.color);
        }
    }
    return papers.size() > 1 && std::ranges::any_of(papers, [&](Color own) {
               return std::ranges::count_if(papers, [&](Color other) {
                          return distance(own, other) < least_step;
                      }) == 1;
           });
}

}  // namespace

bool has_two_tones(const Painting& painting) {
    std::vector<bool> used(painting.paints.size());
    painting.labels.for_each_run(
        [&](Cell first, int /*end*/) { used[painting.labels[first]] = true; });
    int tones = 0;
    for (std::size_t paint = 0; paint < used.size(); ++paint) {
        tones += used[paint] ? (painting.paints[paint].solid() ? 1 : 3) : 0;
    }
    return tones == 2;
}

bool is_scan(const Scene& scene, const Painting& painting) {
    const std::vector<Paint> tones = paint_two_tones(scene).paints;
    const float near = 0.2F * distance(tones[0].color, tones[1].color);
    const auto strays = std::ranges::count_if(painting.labels.values, [&](std::uint32_t label) {
        const Color color = painting.paints[label].color;
        return std::min(distance(color, tones[0].color), distance(color, tones[1].color)) > near;
    });
    constexpr int pixels_per_stray = 500;
    return strays * pixels_per_stray < std::ssize(painting.labels.values) &&
           !has_tint(painting, std::ranges::max(tones[0].color, tones[1].color, {}, luma), near);
}

Painting paint_scan(Scene& scene) {
    const Lighting lighting(scene.pixels);
    scene.pixels.for_each_cell(
        [&](Cell at) { scene.pixels[at] = pack(lighting.evened(scene.pixels, at)); });
    Painting painting = paint_two_tones(scene);
    Fringe fringe(scene, painting);
    for (FringePixel& pixel : fringe.pixels()) {
        pixel.offer(0, 1);
        pixel.offer(1, 1);
        fringe.explain(pixel);
    }
    fringe.label_pixels();
    return painting;
}

}  // namespace windrow::detail::tracing
