#include "trace/interiors.hpp"

#include <numeric>
#include <span>
#include <utility>

#include "core/interrupt.hpp"
#include "trace/gradients.hpp"
#include "trace/shading.hpp"

namespace windrow::detail::tracing {
namespace {

/// An area may hold several flat colours whose edges were too faint to part them.
constexpr std::size_t most_colors_in_area = 5;
/// A new colour is compared with this many of the commonest.
constexpr std::size_t most_compared_paints = 256;
constexpr std::size_t least_gradient_area = 12;

class InteriorPainter {
public:
    InteriorPainter(const Scene& scene, const Labels& areas)
        : scene_(scene),
          areas_(areas),
          painting_{Labels::filled(areas.width, areas.height, none), {}} {}

    void paint(std::span<const Cell> area) {
        if (!is_solid_ground(area) || paint_flat(area)) {
            return;
        }
        if (scene_.gradients && area.size() >= least_gradient_area) {
            const float tolerance = (2.F * scene_.coarseness) + (0.4F * scene_.noise);
            if (auto gradient = fit_gradient(scene_.pixels, area, tolerance)) {
                label(area, is_only_smudged(area, *gradient)
                                ? flat_paint(gradient->color, area.size())
                                : painting_.add(std::move(*gradient)));
                return;
            }
        }
        shaded_.emplace_back(area.begin(), area.end());
    }

    Painting finish() {
        shade_areas(scene_, shaded_, shading_price(scene_), painting_);
        return std::move(painting_);
    }

private:
    [[nodiscard]] Color pixel(Cell at) const {
        return scene_.comparable(unpack(scene_.pixels[at]));
    }

    void label(std::span<const Cell> area, std::uint32_t paint) {
        for (const Cell at : area) {
            painting_.labels[at] = paint;
        }
    }

    /// The middle of a soft edge is evenly graded too, but it is thin. So are lulls in ringing.
    [[nodiscard]] bool is_solid_ground(std::span<const Cell> area) const {
        const int reach = (scene_.noise > 0 ? 0 : 1) + static_cast<int>(scene_.softness + 0.4F);
        return std::ranges::any_of(area, [&](Cell at) {
            const auto same = [&](Cell way) {
                return scene_.pixels.clamped(at + way) == scene_.pixels[at];
            };
            const auto inside = [&](Cell way) {
                return areas_.clamped(at + (way * reach)) == areas_[at];
            };
            return (scene_.noise == 0 && std::ranges::all_of(eight_ways, same)) ||
                   std::ranges::all_of(four_ways, inside);
        });
    }

    /// What is left of the damage at its edges can tint a narrow area unevenly.
    [[nodiscard]] bool is_only_smudged(std::span<const Cell> area, const Paint& gradient) const {
        constexpr int reach = 8;
        const auto faint = [&](const Paint::Stop& stop) {
            return distance(scene_.comparable(stop.color), scene_.comparable(gradient.color)) <
                   scene_.same_color();
        };
        const auto deep = [&](Cell at) {
            return std::ranges::all_of(eight_ways, [&](Cell way) {
                return areas_.clamped(at + (way * reach)) == areas_[at];
            });
        };
        return scene_.restored && std::ranges::all_of(gradient.stops, faint) &&
               std::ranges::none_of(area, deep);
    }

    /// The centre of the densest cluster of the pixels' colours.
    [[nodiscard]] Color commonest_color(std::span<const Cell> area) const {
        constexpr std::size_t voters = 256;
        constexpr std::size_t voters_per_candidate = 16;
        const std::size_t stride = (area.size() / voters) + 1;
        ColorMean best;
        for (std::size_t i = 0; i < area.size(); i += stride * voters_per_candidate) {
            const Color candidate = pixel(area[i]);
            ColorMean cluster;
            for (std::size_t j = 0; j < area.size(); j += stride) {
                if (squared_distance(pixel(area[j]), candidate) <= square(scene_.noise + 0.5)) {
                    cluster.add(unpack(scene_.pixels[area[j]]));
                }
            }
            best = cluster.weight() > best.weight() ? cluster : best;
            if (2 * best.weight() * static_cast<double>(stride) >
                static_cast<double>(area.size())) {
                break;
            }
        }
        return best.mean();
    }

    /// Succeeds if a few distinct colours leave only thin seams of the area unexplained.
    bool paint_flat(std::span<const Cell> area) {
        // Until the verdict, labels count down from here, one for each colour.
        constexpr std::uint32_t first_mark = none - 1;
        const float same = scene_.same_color();
        std::vector<Color> colors;
        std::vector<std::size_t> sizes;
        std::vector<Cell> rest;
        for (std::span<const Cell> left = area; colors.size() < most_colors_in_area; left = rest) {
            const Color color = commonest_color(left);
            const Color target = scene_.comparable(color);
            if (std::ranges::any_of(colors, [&](Color c) {
                    return distance(scene_.comparable(c), target) < 2.2F * same;
                })) {
                break;
            }
            std::vector<Cell> others;
            std::optional<std::uint32_t> matched;
            for (const Cell at : left) {
                if (scene_.pixels[at] == matched ||
                    squared_distance(pixel(at), target) <= same * same) {
                    matched = scene_.pixels[at];
                    painting_.labels[at] = first_mark - colors.size();
                } else {
                    others.push_back(at);
                }
            }
            colors.push_back(color);
            sizes.push_back(left.size() - others.size());
            rest = std::move(others);
            const bool mostly = 4 * rest.size() <= area.size();
            if (mostly && is_thin(rest)) {
                std::array<std::uint32_t, most_colors_in_area> paints{};
                std::ranges::transform(
                    colors, sizes, paints.begin(),
                    [&](Color c, std::size_t size) { return flat_paint(c, size); });
                for (const Cell at : area) {
                    std::uint32_t& mark = painting_.labels[at];
                    mark = mark == none ? none : paints[first_mark - mark];
                }
                return true;
            }
        }
        label(area, none);
        return false;
    }

    [[nodiscard]] bool is_thin(std::span<const Cell> rest) const {
        // JPEG leaves whole blocks a little off.
        const int reach = scene_.noise > 0 ? 3 : 2;
        return std::ranges::none_of(rest, [&](Cell at) {
            return std::ranges::all_of(eight_ways, [&](Cell way) {
                const auto unexplained = [&](Cell other) {
                    return areas_.clamped(other) == areas_[at] &&
                           painting_.labels.clamped(other) == none;
                };
                return unexplained(at + way) && unexplained(at + (way * reach));
            });
        });
    }

    /// The smaller an area, the farther noise may have moved its colour from a known one.
    std::uint32_t flat_paint(Color color, std::size_t size) {
        if (scene_.noise > 0 && color.a == 255) {
            // Ringing is clipped at black and white, which draws their means inwards.
            const float bias = 1 + (scene_.noise / 2);
            for (float* level : {&color.r, &color.g, &color.b}) {
                *level = *level < bias ? 0 : (*level > 255 - bias ? 255 : *level);
            }
        }
        float least =
            0.9F + (scene_.noise * (0.8F + (20 / std::sqrt(static_cast<float>(size) + 8))));
        std::uint32_t nearest = none;
        for (const std::uint32_t paint : flat_paints_) {
            const float gap = distance(scene_.comparable(painting_.paints[paint].color),
                                       scene_.comparable(color));
            if (gap < least) {
                least = gap;
                nearest = paint;
            }
        }
        if (nearest == none) {
            nearest = painting_.add({color});
            if (flat_paints_.size() < most_compared_paints) {
                flat_paints_.push_back(nearest);
            }
        }
        return nearest;
    }

    const Scene& scene_;
    const Labels& areas_;
    Painting painting_;
    std::vector<std::uint32_t> flat_paints_;
    std::vector<std::vector<Cell>> shaded_;
};

}  // namespace

Painting paint_interiors(const Scene& scene, const Labels& areas, std::uint32_t count) {
    std::vector<std::size_t> ends(count + 2);
    areas.for_each_run([&](Cell first, int end) { ends[areas[first] + 1] += end - first.x; });
    ends[1] = 0;
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::vector<Cell> cells(ends.back());
    areas.for_each_run([&](Cell first, int run_end) {
        if (areas[first] != 0) {
            Cell* const next =
                &cells[std::exchange(ends[areas[first]], ends[areas[first]] + run_end - first.x)];
            for (int x = first.x; x < run_end; ++x) {
                next[x - first.x] = {x, first.y};
            }
        }
    });
    std::vector<std::span<const Cell>> spans;
    spans.reserve(count);
    for (std::uint32_t area = 1; area <= count; ++area) {
        spans.push_back(std::span(cells).subspan(ends[area - 1], ends[area] - ends[area - 1]));
    }
    std::ranges::stable_sort(spans, std::greater{}, &std::span<const Cell>::size);

    InteriorPainter painter(scene, areas);
    for (const std::span<const Cell> area : spans) {
        poll_interrupt();
        painter.paint(area);
    }
    return painter.finish();
}

}  // namespace windrow::detail::tracing
