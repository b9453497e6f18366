#include "trace/line_art.hpp"

#include "trace/fringe.hpp"
#include "trace/palette.hpp"
#include "trace/survey.hpp"

namespace windrow::detail::tracing {
namespace {

/// The paper's lightness in each square of a grid: that of nearly its lightest pixel.
Field<float> measure_paper(const Pixels& pixels, int side) {
    auto paper =
        Field<float>::filled(((pixels.width - 1) / side) + 1, ((pixels.height - 1) / side) + 1, 0);
    std::vector<float> levels;
    paper.for_each_cell([&](Cell square) {
        levels.clear();
        const int step = (side / 16) + 1;
        for (int y = 0; y < side; y += step) {
            for (int x = 0; x < side; x += step) {
                levels.push_back(luma(unpack(pixels.clamped((square * side) + Cell{x, y}))));
            }
        }
        const auto light = levels.end() - (std::ssize(levels) / 8) - 1;
        std::ranges::nth_element(levels, light);
        paper[square] = *light;
    });
    return paper;
}

/// Brightens shaded paper to match the lightest, for dark ink on light paper.
void even_out_light(Pixels& pixels) {
    constexpr int squares_across = 24;
    constexpr int least_side = 16;
    // Anything darker than this share of the lightest paper is solid ink, not shade.
    constexpr float deepest_shade = 0.28F;
    const int side = std::max(least_side, std::max(pixels.width, pixels.height) / squares_across);
    Field<float> gains = measure_paper(pixels, side);
    const float lightest = std::ranges::max(gains.values);
    const auto is_paper = [&](float level) { return level > deepest_shade * lightest; };
    if (2 * std::ranges::count_if(gains.values, is_paper) <= std::ssize(gains.values)) {
        return;
    }
    for (float& level : gains.values) {
        level = is_paper(level) ? lightest / level : 1;
    }
    pixels.for_each_cell([&](Cell at) {
        const Point place = (centre_of(at) * (1.0 / side)) - Point{0.5, 0.5};
        // Past the outer squares' centres, the trend goes on.
        const Cell square{std::max(0, std::min(static_cast<int>(place.x), gains.width - 2)),
                          std::max(0, std::min(static_cast<int>(place.y), gains.height - 2))};
        const auto along_row = [&](int down) {
            return std::lerp(gains.clamped(square + Cell{0, down}),
                             gains.clamped(square + Cell{1, down}), place.x - square.x);
        };
        const double gain =
            std::max(1.0, std::lerp(along_row(0), along_row(1), place.y - square.y));
        std::uint32_t lit = pixels[at] & 0xff000000;
        for (const int shift : {0, 8, 16}) {
            lit |=
                static_cast<std::uint32_t>(std::min(255.0, ((pixels[at] >> shift) & 0xff) * gain))
                << shift;
        }
        pixels[at] = lit;
    });
}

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
    if (scene.noise == 0 || !has_grain(scene.pixels)) {
        return false;
    }
    const std::vector<Paint> tones = paint_two_tones(scene).paints;
    const float near = 0.2F * distance(tones[0].color, tones[1].color);
    const auto strays = std::ranges::count_if(painting.labels.values, [&](std::uint32_t label) {
        const Color color = painting.paints[label].color;
        return std::min(distance(color, tones[0].color), distance(color, tones[1].color)) > near;
    });
    constexpr int pixels_per_stray = 500;
    return strays * pixels_per_stray < std::ssize(painting.labels.values);
}

Painting paint_scan(Scene& scene) {
    even_out_light(scene.pixels);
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
