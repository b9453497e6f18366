// A pencil leaves grains, and more of them where it is pressed harder. So darkness is averaged over
// the grain, and a stroke ends at half of its own strength, not at half of the darkest ink.

#include "trace/pencil.hpp"

#include "core/interrupt.hpp"
#include "trace/faces.hpp"
#include "trace/gaussian.hpp"
#include "trace/lighting.hpp"
#include "trace/sampling.hpp"

namespace windrow::detail::tracing {
namespace {

/// As shares of the darkest ink: the faintest stroke, and what is ink even beside a dark one.
constexpr float faintest = 0.13F;
constexpr float surely_ink = 0.28F;
/// It needs 60 bytes a pixel.
constexpr std::size_t most_sketch_pixels = 1 << 24;

struct Lead {
    Color paper;
    Color ink;                 ///< Its usual colour.
    float paper_darkness = 0;  ///< What its grain comes to, as a share of the darkest ink.
    float darkest = 0;         ///< As a share of the paper's lightness.
};

/// Empty unless there are few marks, all of one hue, and those that are wide enough to show their
/// strength are mottled.
std::optional<Lead> find_lead(const Pixels& pixels, const Lighting& lighting) {
    const auto darkness = [&](Cell at) { return lighting.darkness(pixels, at); };
    std::vector<Cell> marks;
    std::vector<float> levels;
    ColorMean paper;
    double paper_darkness = 0;
    for_each_sampled_pixel(pixels, [&](Cell at) {
        if (const float level = darkness(at); level > 0.1F) {
            marks.push_back(at);
            levels.push_back(level);
        } else {
            paper_darkness += level;
            paper.add(lighting.evened(pixels, at));
        }
    });
    const auto count = static_cast<double>(marks.size());
    if (count < 48 || paper.weight() < 1.5 * count || paper.mean().a < 254) {
        return {};
    }
    const float darkest = quantile(levels, 0.98);
    ColorMean ink;
    double inner = 0;
    double mottled = 0;
    double broad = 0;
    for (const Cell at : marks) {
        float least = darkness(at);
        float most = least;
        for (const Cell way : four_ways) {
            least = std::min(least, darkness(at + way));
            most = std::max(most, darkness(at + way));
        }
        inner += least > faintest * darkest ? 1 : 0;
        const bool uneven = darkness(at) < 0.85F * darkest && most - least > 0.08F * darkest;
        // Blur leaves strokes uneven too, but with no grain.
        mottled += least > faintest * darkest && uneven && twist_at(pixels, at, 1) > 6 ? 1 : 0;
        const int far = 8 + (std::max(pixels.width, pixels.height) / 200);
        broad += std::ranges::all_of(eight_ways,
                                     [&](Cell way) { return darkness(at + (way * far)) > 0.1F; })
                     ? 1
                     : 0;
        ink.add(lighting.evened(pixels, at), darkness(at) > darkest / 2 ? 1 : 0);
    }
    const auto off_hue = std::ranges::count_if(marks, [&](Cell at) {
        return unmix(lighting.evened(pixels, at), paper.mean(), blend(paper.mean(), ink.mean(), 3))
                   .residual > 28;
    });
    if (mottled < std::max(0.1 * count, 0.55 * inner) || broad > 0.2 * count ||
        static_cast<double>(off_hue) > 0.03 * count) {
        return {};
    }
    return Lead{paper.mean(), ink.mean(),
                static_cast<float>(paper_darkness / paper.weight()) / darkest, darkest};
}

Labels darker_than(const Field<Color>& darkness, float limit) {
    Labels labels = Labels::filled(darkness.width, darkness.height, 0);
    std::ranges::transform(darkness.values, labels.values.begin(),
                           [&](Color c) { return c.r > limit ? 1 : 0; });
    return labels;
}

/// From their area and the length of their borders.
float width_of_strokes(const Labels& inked) {
    double area = 0;
    double runs = 1;
    inked.for_each_run([&](Cell first, int end) {
        area += inked[first] * (end - first.x);
        runs += inked[first];
    });
    return static_cast<float>(area / runs * 2 / pi);
}

/// The darkest that the stroke beside a pixel gets, on the way across it: that on which it stands
/// out most from both ends.
float strength_across(const Field<Color>& darkness, Cell at, int reach) {
    float strength = 0;
    float most_relief = -1;
    for (const Cell way : {Cell{1, 0}, Cell{0, 1}, Cell{1, 1}, Cell{1, -1}}) {
        const int steps = way.x * way.y == 0 ? reach : ((3 * reach) + 2) / 4;
        const auto level = [&](int step) { return darkness.clamped(at + (way * step)).r; };
        float peak = 0;
        for (int step = -steps; step <= steps; ++step) {
            peak = std::max(peak, level(step));
        }
        if (const float relief = peak - std::max(level(-steps), level(steps));
            relief > most_relief) {
            most_relief = relief;
            strength = peak;
        }
    }
    return strength;
}

}  // namespace

std::optional<Painting> paint_pencil(Scene& scene) {
    if (scene.pixels.values.size() > most_sketch_pixels) {
        return {};
    }
    const Lighting lighting(scene.pixels);
    const std::optional<Lead> lead = find_lead(scene.pixels, lighting);
    if (!lead) {
        return {};
    }
    auto darkness = Field<Color>::filled(scene.pixels.width, scene.pixels.height, {});
    darkness.for_each_cell(
        [&](Cell at) { darkness[at].r = lighting.darkness(scene.pixels, at) / lead->darkest; });
    // Small or blurred lettering is mottled too, but a threshold does not shatter it.
    const Labels whole =
        darker_than(blurred(scene.device, darkness, {1, 0, 0, 0}), 1.3F * faintest);
    const std::size_t crumbs = find_faces(darker_than(darkness, 0.5F)).areas.size();
    const Faces faces = find_faces(whole);
    const auto strokes =
        std::ranges::count_if(faces.areas, [](std::uint32_t area) { return area > 8; });
    if (crumbs < 16 + (3 * static_cast<std::size_t>(strokes))) {
        return {};
    }

    const float width = std::clamp(width_of_strokes(whole), 2.F, 12.F);
    darkness = blurred(scene.device, std::move(darkness), {std::max(0.9F, width / 4), 0, 0, 0});
    const float floor = (faintest / 3) + (2 * lead->paper_darkness);
    darkness.for_each_cell([&](Cell at) {
        Color& value = darkness[at];
        const float strength =
            value.r > floor / 2 ? strength_across(darkness, at, static_cast<int>(1.5F * width)) : 0;
        value.g = value.r - std::max(floor, std::min(0.58F * strength, surely_ink));
    });
    const auto excess = [&](Cell at) { return darkness.clamped(at).g; };
    Painting painting{whole, {{lead->paper}, {lead->ink}}};
    std::ranges::for_each(painting.paints, settle_opacity);
    for (int y = 0; y < darkness.height; ++y) {
        poll_interrupt();
        for (Cell at{0, y}; at.x < darkness.width; ++at.x) {
            const double slope = length({excess(at + Cell{1, 0}) - excess(at - Cell{1, 0}),
                                         excess(at + Cell{0, 1}) - excess(at - Cell{0, 1})}) /
                                 2;
            const double cover = std::clamp(0.5 + (excess(at) / (slope + 1e-4)), 0.0, 1.0);
            painting.labels[at] = cover > 0.5 ? 1 : 0;
            scene.pixels[at] = pack(blend(lead->paper, lead->ink, static_cast<float>(cover)));
        }
    }
    // The grain leaves the edges rough, and pinholes between them.
    scene.softness = 3;
    scene.noise = 3 * width;
    return painting;
}

}  // namespace windrow::detail::tracing
