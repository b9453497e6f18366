#include "trace/palette.hpp"

#include <bit>
#include <span>
#include <unordered_map>

#include "core/interrupt.hpp"

namespace windrow::detail::tracing {
namespace {

std::size_t nearest(std::span<const Color> palette, Color color) {
    return std::ranges::min_element(palette, {},
                                    [&](Color c) { return squared_distance(c, color); }) -
           palette.begin();
}

Rgba opaque(Rgba color) { return {color.r, color.g, color.b, 255}; }

std::vector<Rgba> reduced_palette(const Painting& painting, int count) {
    std::vector<double> areas(painting.paints.size());
    painting.labels.for_each_run(
        [&](Cell first, int end) { areas[painting.labels[first]] += end - first.x; });
    // Beyond this many, a sample of the paints gives as good a palette.
    constexpr std::size_t most_swatches = 1 << 15;
    std::vector<Swatch> swatches;
    for (std::size_t i = 0; i < areas.size(); i += (areas.size() / most_swatches) + 1) {
        if (areas[i] > 0 && to_rgba(painting.paints[i].color).a > 0) {
            swatches.push_back({painting.paints[i].color, areas[i]});
        }
    }
    std::vector<Rgba> palette;
    for (const Color centre : cluster(swatches, count)) {
        // A little of a translucent rim in the mean must not make a solid colour translucent.
        constexpr int nearly_opaque = 240;
        const Rgba color = to_rgba(centre);
        const bool exact = std::ranges::any_of(
            swatches, [&](const Swatch& s) { return to_rgba(s.color) == color; });
        palette.push_back(color.a >= nearly_opaque && !exact ? opaque(color) : color);
    }
    return palette;
}

}  // namespace

std::vector<Color> cluster(std::span<const Swatch> swatches, std::size_t count) {
    constexpr int rounds = 8;
    std::vector<Color> centres;
    std::vector<double> errors(swatches.size());
    std::ranges::transform(swatches, errors.begin(),
                           [](const Swatch& s) { return s.weight * 1e6; });
    while (centres.size() < count) {
        const auto worst = std::ranges::max_element(errors);
        if (worst == errors.end() || *worst == 0) {
            break;
        }
        centres.push_back(swatches[worst - errors.begin()].color);
        for (std::size_t i = 0; i < swatches.size(); ++i) {
            errors[i] = std::min(errors[i], swatches[i].weight * squared_distance(swatches[i].color,
                                                                                  centres.back()));
        }
    }
    for (int round = 1; round <= rounds; ++round) {
        poll_interrupt();
        std::vector<ColorMean> means(centres.size());
        std::vector<Swatch> heaviest(centres.size());
        for (const Swatch& swatch : swatches) {
            const std::size_t k = nearest(centres, swatch.color);
            means[k].add(swatch.color, swatch.weight);
            heaviest[k] = swatch.weight > heaviest[k].weight ? swatch : heaviest[k];
        }
        // A colour that makes up most of its cluster is the artist's, and stays exact.
        for (std::size_t k = 0; k < centres.size(); ++k) {
            if (means[k].weight() > 0) {
                const bool keep = round == rounds && 2 * heaviest[k].weight >= means[k].weight();
                centres[k] = keep ? heaviest[k].color : means[k].mean();
            }
        }
    }
    return centres;
}

Coloring choose_fills(const Painting& painting, const TraceOptions& options) {
    const std::vector<Rgba> palette =
        options.colors > 0 ? reduced_palette(painting, options.colors) : options.palette;
    std::vector<Color> targets(palette.size());
    std::ranges::transform(palette, targets.begin(), premultiply);

    Coloring coloring;
    std::unordered_map<std::uint32_t, std::uint32_t> fill_of_color;
    for (const Paint& paint : painting.paints) {
        Fill fill = to_fill(paint);
        if (!palette.empty() && fill.color.a > 0) {
            const Rgba choice = palette[nearest(targets, paint.color)];
            fill = {FillKind::solid,
                    2 * fill.color.a < choice.a || choice.a == 0 ? Rgba{0, 0, 0, 0} : choice};
        }
        std::uint32_t index = coloring.fills.size();
        if (fill.kind == FillKind::solid) {
            index = fill_of_color.try_emplace(std::bit_cast<std::uint32_t>(fill.color), index)
                        .first->second;
        }
        if (index == coloring.fills.size()) {
            coloring.fills.push_back(std::move(fill));
        }
        coloring.fill_of_paint.push_back(index);
    }
    return coloring;
}

Painting paint_exactly(const Pixels& pixels) {
    Painting painting{pixels, {}};
    std::unordered_map<std::uint32_t, std::uint32_t> paint_of_pixel;
    for (std::size_t i = 0; i < pixels.values.size(); ++i) {
        const std::uint32_t pixel = pixels.values[i];
        if (i > 0 && pixel == pixels.values[i - 1]) {
            painting.labels.values[i] = painting.labels.values[i - 1];
            continue;
        }
        const auto [entry, added] = paint_of_pixel.try_emplace(pixel, painting.paints.size());
        if (added) {
            painting.add({unpack(pixel)});
        }
        painting.labels.values[i] = entry->second;
    }
    return painting;
}

}  // namespace windrow::detail::tracing
