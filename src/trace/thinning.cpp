// Pixels go in the order of their depth (Borgefors, "Distance transformations in digital images",
// 1986), and from one side at a time (Rosenfeld, "A characterization of parallel thinning
// algorithms", 1975).

#include "trace/thinning.hpp"

#include <utility>

#include "core/interrupt.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr int depth_of_pixel = 5;
/// Depths that differ by less than this wear away together.
constexpr int depth_of_level = 3;

Field<std::uint16_t> find_depths(const Labels& shapes) {
    struct Step {
        Cell way;
        int depth;
    };
    constexpr std::array<Step, 8> steps{{{{1, 0}, depth_of_pixel},
                                         {{0, 1}, depth_of_pixel},
                                         {{1, 1}, 7},
                                         {{-1, 1}, 7},
                                         {{2, 1}, 11},
                                         {{-2, 1}, 11},
                                         {{1, 2}, 11},
                                         {{-1, 2}, 11}}};
    constexpr std::uint16_t unknown = 0xffff;
    auto depths = Field<std::uint16_t>::filled(shapes.width, shapes.height, 0);
    shapes.for_each_cell([&](Cell at) {
        const auto same = [&](Cell way) { return shapes.value_or(at + way, none) == shapes[at]; };
        depths[at] = shapes[at] != none && std::ranges::all_of(four_ways, same) ? unknown : 0;
    });
    for (const int onwards : {1, -1}) {
        const Cell first = onwards > 0 ? Cell{} : Cell{shapes.width - 1, shapes.height - 1};
        shapes.for_each_cell([&](Cell count) {
            const Cell at = first + (count * onwards);
            if (depths[at] > 0) {
                for (const auto& [way, depth] : steps) {
                    depths[at] = std::min<int>(
                        depths[at], depths.value_or(at - (way * onwards), unknown) + depth);
                }
            }
        });
        poll_interrupt();
    }
    return depths;
}

/// Whether the ground at `pocket[0]` is a few pixels that one shape closes in at their sides, and
/// is no hole of its own. Adds the others.
bool is_pinhole(const Labels& shapes, std::uint32_t shape, std::vector<Cell>& pocket) {
    constexpr std::size_t largest = 12;
    const auto is_new = [&](Cell at) {
        return shapes.value_or(at, none) != shape && std::ranges::count(pocket, at) == 0;
    };
    for (std::size_t i = 0; i < pocket.size(); ++i) {
        for (const Cell way : four_ways) {
            if (const Cell next = pocket[i] + way; is_new(next)) {
                if (pocket.size() == largest || shapes.value_or(next, shape) != none) {
                    return false;
                }
                pocket.push_back(next);
            }
        }
    }
    return pocket.size() == 1 || std::ranges::any_of(pocket, [&](Cell at) {
               return std::ranges::any_of(eight_ways, [&](Cell way) { return is_new(at + way); });
           });
}

/// At a sharp inner corner, the ground ends in pixels that touch it only diagonally. They would be
/// a hole to go around.
void fill_pinholes(Labels& shapes) {
    const Labels before = shapes;
    std::vector<Cell> pocket;
    before.for_each_run([&](Cell first, int /*end*/) {
        const std::uint32_t shape = before.value_or(first - Cell{1, 0}, none);
        pocket = {first};
        if (before[first] == none && shape != none && is_pinhole(before, shape, pocket)) {
            for (const Cell at : pocket) {
                shapes[at] = shape;
            }
        }
    });
}

/// Whether a pixel ends no line, and its going would neither part its shape nor open a hole.
bool is_spare(const Labels& shapes, Cell at) {
    const auto has = [&](Cell way) { return shapes.value_or(at + way, none) == shapes[at]; };
    int openings = 0;
    for (std::size_t i = 0; i < four_ways.size(); ++i) {
        const Cell next = four_ways[(i + 1) % four_ways.size()];
        openings += !has(four_ways[i]) && (has(four_ways[i] + next) || has(next)) ? 1 : 0;
    }
    return openings == 1 && std::ranges::count_if(eight_ways, has) > 1;
}

/// Removes what it can of the `exposed` pixels, and of others up to this depth that that uncovers.
void wear_away(ThinShapes& thin, std::vector<Cell> exposed, int depth,
               Field<std::uint8_t>& listed) {
    Labels& shapes = thin.shapes;
    std::vector<Cell> going;
    while (!exposed.empty()) {
        poll_interrupt();
        for (const Cell side : {Cell{0, -1}, Cell{0, 1}, Cell{-1, 0}, Cell{1, 0}}) {
            going.clear();
            for (const Cell at : exposed) {
                if (shapes[at] != none && shapes.value_or(at + side, none) != shapes[at] &&
                    is_spare(shapes, at)) {
                    going.push_back(at);
                }
            }
            for (const Cell at : going) {
                shapes[at] = none;
                for (const Cell way : eight_ways) {
                    const Cell next = at + way;
                    if (shapes.value_or(next, none) != none && thin.depths[next] <= depth &&
                        std::exchange(listed[next], 1) == 0) {
                        exposed.push_back(next);
                    }
                }
            }
        }
        std::erase_if(exposed, [&](Cell at) {
            listed[at] = shapes[at] != none && is_spare(shapes, at) ? 1 : 0;
            return listed[at] == 0;
        });
    }
}

}  // namespace

double ThinShapes::radius(Cell at) const { return (1.0 * depths[at] / depth_of_pixel) + 0.5; }

ThinShapes thin(Labels shapes) {
    fill_pinholes(shapes);
    ThinShapes thin{{}, find_depths(shapes)};
    thin.shapes = std::move(shapes);
    std::vector<std::vector<Cell>> levels((std::ranges::max(thin.depths.values) / depth_of_level) +
                                          1);
    auto listed = Field<std::uint8_t>::filled(thin.shapes.width, thin.shapes.height, 0);
    thin.shapes.for_each_cell([&](Cell at) {
        if (thin.shapes[at] != none) {
            levels[thin.depths[at] / depth_of_level].push_back(at);
            listed[at] = 1;
        }
    });
    for (int level = 0; level < std::ssize(levels); ++level) {
        wear_away(thin, std::move(levels[level]), ((level + 1) * depth_of_level) - 1, listed);
    }
    return thin;
}

}  // namespace windrow::detail::tracing
