#include "trace/subject.hpp"

#include <numeric>

#include "trace/backdrop.hpp"
#include "trace/documents.hpp"

namespace windrow::detail::tracing {
namespace {

/// A colour of the palette that is this near to the background's is meant for it.
constexpr float palette_reach = 64;
/// Of the contrast that is usual for a fill. What has less is a smudge on the background.
constexpr double faintest_ink = 0.3;
/// A background that has less of the edge may have been mistaken, as in a photo.
constexpr double plain_share_of_edge = 0.7;

bool is_clear(Rgba color) { return color.a == 0; }

std::vector<double> areas_of(const Painting& painting) {
    std::vector<double> areas(painting.paints.size());
    painting.labels.for_each_run(
        [&](Cell first, int end) { areas[painting.labels[first]] += end - first.x; });
    return areas;
}

bool has_visible_paint(const Painting& painting, std::span<const double> areas) {
    for (std::size_t i = 0; i < areas.size(); ++i) {
        if (areas[i] > 0 && painting.paints[i].color.a > 0) {
            return true;
        }
    }
    return false;
}

/// With few colours, a smudge would get the full colour of the ink. Returns whether any went.
bool clear_smudges(const Coloring& coloring, std::span<const double> areas, Color ground,
                   Painting& subject) {
    std::vector<double> contrasts;
    std::vector<double> weights(coloring.fills.size());
    std::vector<double> sums(coloring.fills.size());
    for (std::size_t i = 0; i < areas.size(); ++i) {
        const double contrast = contrasts.emplace_back(distance(subject.paints[i].color, ground));
        weights[coloring.fill_of_paint[i]] += areas[i] * square(contrast);
        sums[coloring.fill_of_paint[i]] += areas[i] * square(contrast) * contrast;
    }
    bool cleared = false;
    for (std::size_t i = 0; i < areas.size(); ++i) {
        const std::uint32_t fill = coloring.fill_of_paint[i];
        if (subject.paints[i].color.a > 0 &&
            contrasts[i] * weights[fill] < faintest_ink * sums[fill]) {
            subject.paints[i] = {};
            cleared = true;
        }
    }
    return cleared;
}

/// Whether each of its colours was meant, and is no effect of light, blur or a pen's pressure.
bool is_flat_art(const Scene& scene, std::span<const double> areas) {
    constexpr int most_colors = 8;
    return scene.noise == 0 && scene.softness < 1.2F &&
           std::ranges::count_if(areas, [](double area) { return area > 0; }) <= most_colors;
}

/// A pen leaves paler paints where it was light or thin. Each takes the colour of the pen's main
/// paint, so that its line stays in one piece.
void unite_pens(std::span<const double> areas, Color ground, Painting& subject) {
    constexpr float least_cosine = 0.975F;
    constexpr float least_strength = 0.45F;
    constexpr std::size_t most_pens = 256;
    const auto ink_of = [&](std::size_t paint) { return subject.paints[paint].color - ground; };
    std::vector<std::size_t> order(areas.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{},
                             [&](std::size_t i) { return areas[i] * dot(ink_of(i), ink_of(i)); });
    std::vector<std::size_t> pens;
    for (const std::size_t paint : order) {
        if (subject.paints[paint].color.a == 0) {
            continue;
        }
        const auto pen = std::ranges::find_if(pens, [&](std::size_t other) {
            const float own = distance(ink_of(paint), {});
            const float others = distance(ink_of(other), {});
            return dot(ink_of(paint), ink_of(other)) >= least_cosine * own * others &&
                   std::min(own, others) >= least_strength * std::max(own, others);
        });
        if (pen != pens.end()) {
            subject.paints[paint] = subject.paints[*pen];
        } else if (pens.size() < most_pens) {
            pens.push_back(paint);
        }
    }
}

}  // namespace

bool has_one_ink(const TraceOptions& options) {
    return options.colors == 1 ||
           std::ssize(options.palette) - std::ranges::count_if(options.palette, is_clear) == 1;
}

Coloring color_subject(const Scene& scene, const Painting& painting, const TraceOptions& options,
                       const ChooseFills& choose, std::vector<std::string>& notes) {
    const bool asked = options.remove_background || options.centerline;
    const bool palette_has_clear = std::ranges::any_of(options.palette, is_clear);
    if (!asked && !palette_has_clear && !has_one_ink(options)) {
        return choose(painting, options);
    }
    const Backdrop backdrop = find_backdrop(scene, painting);
    const auto stands_for_ground = [&](Rgba color) {
        return !has_one_ink(options) && !is_clear(color) &&
               distance(premultiply(color), backdrop.color) <= palette_reach;
    };
    const bool found = !backdrop.paints.empty();
    if (!asked && (!found || std::ranges::any_of(options.palette, stands_for_ground) ||
                   (palette_has_clear && std::ranges::all_of(options.palette, is_clear)))) {
        return choose(painting, options);
    }
    if (!found && backdrop.color.a > 0) {
        notes.emplace_back(
            "no background was removed: no one colour runs along the picture's edge");
    } else if (asked && found && backdrop.share_of_edge < plain_share_of_edge) {
        notes.push_back("the background was taken to be " + hex_of(to_rgba(backdrop.color)) +
                        ", but much of the picture's edge has other colours, which stay");
    }

    const std::vector<double> areas = areas_of(painting);
    Painting subject = painting;
    for (std::size_t i = 0; i < backdrop.paints.size(); ++i) {
        if (backdrop.paints[i]) {
            subject.paints[i] = {};
        }
    }
    const bool anything_left = has_visible_paint(subject, areas);
    if (!asked && !palette_has_clear) {
        if (!anything_left) {
            return choose(painting, options);
        }
        notes.push_back("the one colour is the ink's, so the background, " +
                        hex_of(to_rgba(backdrop.color)) + ", was left out");
    } else if (found && !anything_left) {
        notes.emplace_back("the picture is all background, so the drawing is empty");
    }
    if (options.centerline && options.colors == 0 && options.palette.empty() &&
        !is_flat_art(scene, areas)) {
        unite_pens(areas, backdrop.color, subject);
    }
    if (!found) {
        return choose(subject, options);
    }

    // Transparency is taken, and dark ink is nearer to it than to a light colour.
    TraceOptions inks = options;
    if (!std::ranges::all_of(inks.palette, is_clear)) {
        std::erase_if(inks.palette, is_clear);
    }
    Coloring coloring = choose(subject, inks);
    bool cleared = clear_smudges(coloring, areas, backdrop.color, subject);
    const auto nearest = std::ranges::min_element(
        inks.palette, {}, [&](Rgba c) { return distance(premultiply(c), backdrop.color); });
    if (nearest != inks.palette.end() && stands_for_ground(*nearest)) {
        for (std::size_t i = 0; i < areas.size(); ++i) {
            if (coloring.fills[coloring.fill_of_paint[i]].color == *nearest) {
                subject.paints[i] = {};
                cleared = true;
            }
        }
    }
    return cleared ? choose(subject, inks) : coloring;
}

}  // namespace windrow::detail::tracing
