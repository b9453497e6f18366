#include "trace/swellings.hpp"

#include <map>

#include "core/disjoint_sets.hpp"
#include "trace/paint.hpp"

namespace windrow::detail::tracing {
namespace {

/// Radii that are wider than a pen's line gets at a bend, than a dot, and than where lines cross.
double swollen_radius(double pen) { return (1.6 * pen) + 0.5; }
double largest_dot(double pen) { return (6 * pen) + 2; }
double largest_crossing(double pen) { return (2.5 * pen) + 1; }

double median(std::vector<double> values) {
    const auto middle = values.begin() + (std::ssize(values) / 2);
    std::ranges::nth_element(values, middle);
    return *middle;
}

/// Whether the shape is a line there: as wide a little before as a little after.
bool is_steady(std::span<const Disc> discs, std::size_t index) {
    const double radius = discs[index].radius;
    const auto reach = static_cast<std::size_t>(radius) + 2;
    const auto alike = [&](const Disc& disc) {
        return std::abs(disc.radius - radius) <= 0.6 + (0.1 * radius);
    };
    return index >= reach && index + reach < discs.size() && alike(discs[index - reach]) &&
           alike(discs[index + reach]);
}

/// That of a line with these steady radii, or 0 if they are too few for a line.
double line_radius(const std::vector<double>& radii) {
    const double radius = radii.empty() ? 0 : median(radii);
    return std::ssize(radii) >= 2 * radius ? radius : 0;
}

struct Roundness {
    Disc disc;
    bool round = false;
};

/// The circle that most of the outline around a disc lies on. Lines may leave it elsewhere.
Roundness measure_dot(const Calipers& calipers, Disc disc) {
    constexpr int rays = 24;
    int smooth = 0;
    for (const double slack : {0.5, 0.3, 0.2, 0.12, 0.12, 0.12}) {
        Point shift;
        double growth = 0;
        int on_circle = 0;
        smooth = 0;
        for (int ray = 0; ray < rays; ++ray) {
            const Point way = rotated({1, 0}, 2 * pi * ray / rays);
            const double allowed = slack * (disc.radius + 2);
            const auto exit = calipers.exit(disc.at, way, disc.radius + allowed);
            if (exit && exit->distance >= disc.radius - allowed) {
                shift = shift + (way * (exit->distance - disc.radius));
                growth += exit->distance - disc.radius;
                ++on_circle;
                smooth += std::abs(dot(way, exit->tangent)) < portable::sin(12 * degree) ? 1 : 0;
            }
        }
        disc.at = disc.at + (shift * (2.0 / rays));
        disc.radius = std::max(0.1, disc.radius + (growth / std::max(on_circle, 1)));
    }
    return {disc, 2 * smooth >= rays};
}

/// Discs that are swollen and touch each other.
struct Swelling {
    std::vector<std::pair<std::size_t, std::size_t>> places;  ///< A branch, and an index in it.
    std::vector<double> steady_radii;
    Disc deepest;
    std::size_t most_arms = 0;  ///< Of its nodes.
};

std::map<std::uint32_t, Swelling> find_swellings(const Skeleton& skeleton, double pen) {
    const std::vector<std::vector<Arm>> arms = skeleton.arms_of_nodes();
    DisjointSets sets(skeleton.nodes.size());
    std::vector<std::array<std::size_t, 3>> members;
    for (std::size_t branch = 0; branch < skeleton.branches.size(); ++branch) {
        const auto& [nodes, discs] = skeleton.branches[branch];
        std::uint32_t set = nodes[0];
        for (std::size_t i = 0; i < discs.size(); ++i) {
            if (discs[i].radius > swollen_radius(pen)) {
                set = set == none ? sets.add() : set;
                members.push_back({set, branch, i});
            } else {
                set = none;
            }
        }
        if (set != none) {
            sets.unite(set, nodes[1]);
        }
    }
    std::map<std::uint32_t, Swelling> swellings;
    for (const auto& [set, branch, index] : members) {
        const auto& [nodes, discs] = skeleton.branches[branch];
        Swelling& swelling = swellings[sets.find(set)];
        swelling.places.emplace_back(branch, index);
        if (is_steady(discs, index)) {
            swelling.steady_radii.push_back(discs[index].radius);
        }
        swelling.deepest = std::ranges::max(swelling.deepest, discs[index], {}, &Disc::radius);
        if (index == 0 || index + 1 == discs.size()) {
            swelling.most_arms =
                std::max(swelling.most_arms, arms[nodes[index == 0 ? 0 : 1]].size());
        }
    }
    return swellings;
}

/// Keeps the stretches of each branch that are not solid, nor only the tip of a solid's corner.
void cut_out(Skeleton& skeleton, const std::vector<std::vector<bool>>& solid, double pen) {
    const std::vector<std::vector<Arm>> arms = skeleton.arms_of_nodes();
    const auto cut_at = [&](const Disc& disc) {
        skeleton.nodes.push_back({disc, true});
        return static_cast<std::uint32_t>(skeleton.nodes.size() - 1);
    };
    std::vector<Branch> kept;
    for (std::size_t branch = 0; branch < solid.size(); ++branch) {
        const auto& [nodes, discs] = skeleton.branches[branch];
        const std::vector<bool>& flags = solid[branch];
        for (auto end = flags.begin(); end != flags.end();) {
            const auto first = std::find(end, flags.end(), false);
            end = std::find(first, flags.end(), true);
            const bool cut_first = first != flags.begin();
            const bool cut_last = end != flags.end();
            const bool tip = (cut_first || cut_last) && end - first <= (6 * pen) + 3 &&
                             (cut_first || arms[nodes[0]].size() == 1) &&
                             (cut_last || arms[nodes[1]].size() == 1);
            if (end - first >= 2 && !tip) {
                std::vector<Disc> line(discs.begin() + (first - flags.begin()),
                                       discs.begin() + (end - flags.begin()));
                kept.push_back({{cut_first ? cut_at(line.front()) : nodes[0],
                                 cut_last ? cut_at(line.back()) : nodes[1]},
                                std::move(line)});
            }
        }
    }
    skeleton.branches = std::move(kept);
}

Cell cell_of(Point at) { return {static_cast<int>(at.x), static_cast<int>(at.y)}; }

}  // namespace

double usual_radius(std::span<const Skeleton> skeletons) {
    std::vector<double> radii;
    for (const Skeleton& skeleton : skeletons) {
        for (const Branch& branch : skeleton.branches) {
            for (std::size_t i = 0; i < branch.discs.size(); ++i) {
                if (is_steady(branch.discs, i)) {
                    radii.push_back(branch.discs[i].radius);
                }
            }
        }
    }
    // A line of an even number of pixels has no middle one, and seems thinner than it is.
    const double radius = line_radius(radii);
    return radius > 0 ? radius + 0.25 : 0;
}

Swellings take_swellings(Skeleton& skeleton, const Calipers& calipers, double pen_radius) {
    if (skeleton.branches.empty()) {
        const auto [dot, round] = measure_dot(calipers, skeleton.deepest);
        return dot.radius <= (round ? largest_dot : largest_crossing)(pen_radius)
                   ? Swellings{{dot}, {}}
                   : Swellings{{}, {skeleton.deepest}};
    }
    Swellings result;
    std::vector<std::vector<bool>> solid;
    solid.reserve(skeleton.branches.size());
    for (const Branch& branch : skeleton.branches) {
        solid.emplace_back(branch.discs.size());
    }
    for (const auto& [set, swelling] : find_swellings(skeleton, pen_radius)) {
        const auto disc_at = [&](auto place) {
            return skeleton.branches[place.first].discs[place.second];
        };
        // It may be the line of a broader pen.
        const bool steady = 3 * swelling.steady_radii.size() >= swelling.places.size();
        const double pen = std::max(pen_radius, steady ? line_radius(swelling.steady_radii) : 0);
        const Disc& deepest = swelling.deepest;
        if (deepest.radius <= swollen_radius(pen)) {
            continue;
        }
        const bool compact = std::ranges::all_of(swelling.places, [&](auto place) {
            return distance(disc_at(place).at, deepest.at) <= 1.5 * deepest.radius;
        });
        const auto [dot, round] = measure_dot(calipers, deepest);
        // The more spokes a hub has, the later they part.
        const double hub = pen * swelling.most_arms / 2;
        if (compact && round && dot.radius <= largest_dot(pen)) {
            result.dots.push_back(dot);
        } else if (deepest.radius > std::max(largest_crossing(pen), hub)) {
            for (const auto& place : swelling.places) {
                if (disc_at(place).radius > swollen_radius(pen)) {
                    solid[place.first][place.second] = true;
                    result.solids.push_back(disc_at(place));
                }
            }
        }
    }
    if (!result.solids.empty()) {
        cut_out(skeleton, solid, pen_radius);
    }
    return result;
}

void mark_solids(const Skeleton& skeleton, std::span<const Disc> solids, const Labels& shapes,
                 Field<std::uint8_t>& marks) {
    constexpr std::uint8_t line_mark = solid_mark + 1;
    const auto is_open = [&](Cell at) {
        return shapes.value_or(at, none) == skeleton.shape && marks[at] == 0;
    };
    for (const auto& [nodes, discs] : skeleton.branches) {
        // Large discs overlap so much that a few of them cover the rest.
        for (std::size_t i = 0; i < discs.size();
             i += 1 + static_cast<std::size_t>(std::sqrt(discs[i].radius) / 2)) {
            const Disc& disc = discs[i];
            const double reach = disc.radius + 1.5;
            const auto near_cut = [&](std::uint32_t node) {
                return skeleton.nodes[node].cut &&
                       distance(skeleton.nodes[node].at, disc.at) < reach;
            };
            if (near_cut(nodes[0]) || near_cut(nodes[1])) {
                continue;
            }
            const int side = static_cast<int>(reach);
            for (int y = -side; y <= side; ++y) {
                for (int x = -side; x <= side; ++x) {
                    const Cell at = cell_of(disc.at) + Cell{x, y};
                    if (length(to_point({x, y})) <= reach && is_open(at)) {
                        marks[at] = line_mark;
                    }
                }
            }
        }
    }
    std::vector<Cell> pending;
    for (const Disc& disc : solids) {
        pending.push_back(cell_of(disc.at));
        marks[pending.back()] = solid_mark;
    }
    while (!pending.empty()) {
        const Cell from = pending.back();
        pending.pop_back();
        for (const Cell way : eight_ways) {
            if (is_open(from + way)) {
                marks[from + way] = solid_mark;
                pending.push_back(from + way);
            }
        }
    }
}

}  // namespace windrow::detail::tracing
