#include "trace/outlines.hpp"

#include "cpu/parallel.hpp"
#include "trace/alignment.hpp"
#include "trace/contours.hpp"
#include "trace/curves.hpp"
#include "trace/modules.hpp"
#include "trace/stems.hpp"
#include "trace/subpixel.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr std::int64_t chains_per_task = 16;

/// Where the ends of a junction's chains point to, within the picture and on its frame if it was.
Point place_junction(const Scene& scene, const Borders& borders, std::span<const Sketch> sketches,
                     const Junction& junction) {
    constexpr double farthest = 1.5;
    constexpr double pull = 1;
    constexpr double trusted_samples = 8;
    const Point corner = to_point(junction.corner);
    const Point size = to_point({scene.pixels.width, scene.pixels.height});
    const bool on_side = corner.x == 0 || corner.x == size.x;
    const bool on_top = corner.y == 0 || corner.y == size.y;

    LineMeeting meeting;
    if (on_side || on_top) {
        meeting.add(corner, on_side ? Point{0, 1} : Point{1, 0}, 1e6);
    }
    for (const Side side : junction.leaving) {
        if (side == none || borders.chains[side / 2].on_frame()) {
            continue;
        }
        const Sketch& sketch = sketches[side / 2];
        const Leg& leg = backwards(side) ? sketch.legs.back() : sketch.legs.front();
        const double share = (leg.last - leg.first) / trusted_samples;
        const double trust = share < 1 ? square(share) : std::min(share, 8.0);
        meeting.add(leg.nearest(corner), leg.tangent(corner),
                    trust * sketch.samples[(leg.first + leg.last) / 2].weight());
    }
    const Point move = meeting.solve(corner, pull) - corner;
    const Point at = corner + (move * std::min(1.0, farthest / (length(move) + 1e-9)));
    return {on_side ? corner.x : std::clamp(at.x, 0.0, size.x),
            on_top ? corner.y : std::clamp(at.y, 0.0, size.y)};
}

}  // namespace

std::vector<Contour> fit_chains(const Scene& scene, const Painting& painting,
                                const Borders& borders, double tolerance) {
    const auto for_each = [&](std::size_t count, const auto& work) {
        cpu::parallel_for(scene.device, static_cast<std::int64_t>(count), chains_per_task,
                          [&](std::int64_t begin, std::int64_t end) {
                              for (std::int64_t i = begin; i < end; ++i) {
                                  work(i);
                              }
                          });
    };

    std::vector<Sketch> sketches(borders.chains.size());
    for_each(sketches.size(), [&](std::int64_t i) {
        const Chain& chain = borders.chains[i];
        if (!chain.on_frame()) {
            auto& [samples, legs] = sketches[i];
            samples = sample_edge(scene, painting, chain, borders.steps_of(chain), tolerance);
            legs = fit_legs_around_stems(samples, chain.ring(), scene.restored ? 0.14 : 0.085);
        }
    });

    {
        align_legs(sketches);
    }

    std::vector<std::span<const Sample>> rings(sketches.size());
    for (std::size_t i = 0; i < rings.size(); ++i) {
        if (borders.chains[i].ring()) {
            rings[i] = sketches[i].samples;
        }
    }
    const std::vector<std::optional<Contour>> modules = fit_modules(rings, scene.rounding);

    std::vector<Point> places(borders.junctions.size());
    for_each(places.size(), [&](std::int64_t i) {
        places[i] = place_junction(scene, borders, sketches, borders.junctions[i]);
    });

    std::vector<Contour> contours(sketches.size());
    for_each(contours.size(), [&](std::int64_t i) {
        const Chain& chain = borders.chains[i];
        const Sketch sketch = std::move(sketches[i]);
        if (chain.on_frame()) {
            contours[i] = {places[chain.from], {line_to(places[chain.to])}};
        } else if (modules[i]) {
            contours[i] = *modules[i];
        } else if (chain.ring()) {
            contours[i] = join_ring_legs(sketch);
        } else {
            contours[i] = join_legs(sketch, places[chain.from], places[chain.to]);
        }
    });
    return contours;
}

std::vector<Contour> square_chains(const Borders& borders) {
    std::vector<Contour> contours;
    contours.reserve(borders.chains.size());
    for (const Chain& chain : borders.chains) {
        Contour& contour = contours.emplace_back(Contour{to_point(chain.start), {}});
        const std::span<const std::uint8_t> steps = borders.steps_of(chain);
        Cell corner = chain.start;
        for (std::size_t i = 0; i < steps.size(); ++i) {
            corner = corner + four_ways[steps[i]];
            if (i + 1 == steps.size() || steps[i + 1] != steps[i]) {
                contour.curves.push_back(line_to(to_point(corner)));
            }
        }
    }
    return contours;
}

}  // namespace windrow::detail::tracing
