#include "trace/skeleton.hpp"

#include <unordered_map>

#include "core/disjoint_sets.hpp"
#include "core/interrupt.hpp"
#include "trace/paint.hpp"

namespace windrow::detail::tracing {
namespace {

/// Walks the lines of thin shapes, from node to node.
class Walker {
public:
    explicit Walker(const ThinShapes& thin) : thin_(thin), walked_(thin.shapes.values.size()) {}

    std::vector<Skeleton> walk() {
        for_each_pixel([&](Cell at) {
            Disc& deepest = skeleton_at(at).deepest;
            deepest = thin_.radius(at) > deepest.radius ? disc_at(at) : deepest;
            if (!is_passage(at)) {
                walk_from(at);
            }
        });
        // Rings have no node yet.
        for_each_pixel([&](Cell at) {
            if (!walked_[thin_.shapes.index(at)]) {
                walk_from(at);
            }
        });
        return std::move(skeletons_);
    }

private:
    template <class Visit>
    void for_each_pixel(const Visit& visit) const {
        thin_.shapes.for_each_run([&](Cell at, int end) {
            for (; at.x < end && thin_.shapes[at] != none; ++at.x) {
                visit(at);
            }
        });
    }

    [[nodiscard]] Disc disc_at(Cell at) const { return {centre_of(at), thin_.radius(at)}; }

    /// A corner links two pixels only if no side does, so that a bend is not a triangle.
    [[nodiscard]] bool linked(Cell at, Cell way) const {
        const auto has = [&](Cell to) {
            return thin_.shapes.value_or(at + to, none) == thin_.shapes[at];
        };
        return has(way) && (way.x == 0 || way.y == 0 || !(has({way.x, 0}) || has({0, way.y})));
    }

    [[nodiscard]] bool is_passage(Cell at) const {
        return std::ranges::count_if(eight_ways, [&](Cell way) { return linked(at, way); }) == 2;
    }

    Skeleton& skeleton_at(Cell at) {
        const auto [entry, added] =
            skeleton_of_shape_.try_emplace(thin_.shapes[at], skeletons_.size());
        if (added) {
            skeletons_.emplace_back().shape = thin_.shapes[at];
        }
        return skeletons_[entry->second];
    }

    std::uint32_t node_at(Cell at) {
        std::vector<Node>& nodes = skeleton_at(at).nodes;
        const auto [entry, added] =
            node_of_pixel_.try_emplace(thin_.shapes.index(at), nodes.size());
        if (added) {
            nodes.push_back({disc_at(at)});
        }
        return entry->second;
    }

    void walk_from(Cell start) {
        poll_interrupt();
        for (Cell way : eight_ways) {
            if (!linked(start, way) || walked_[thin_.shapes.index(start + way)]) {
                continue;
            }
            Branch branch{{}, {disc_at(start)}};
            Cell at = start + way;
            for (; at != start && is_passage(at); at = at + way) {
                walked_[thin_.shapes.index(at)] = true;
                branch.discs.push_back(disc_at(at));
                way = *std::ranges::find_if(
                    eight_ways, [&](Cell next) { return next != way * -1 && linked(at, next); });
            }
            branch.discs.push_back(disc_at(at));
            branch.nodes = {node_at(start), node_at(at)};
            skeleton_at(start).branches.push_back(std::move(branch));
        }
        walked_[thin_.shapes.index(start)] = true;
    }

    const ThinShapes& thin_;
    std::vector<bool> walked_;
    std::vector<Skeleton> skeletons_;
    std::unordered_map<std::uint32_t, std::size_t> skeleton_of_shape_;
    std::unordered_map<std::size_t, std::uint32_t> node_of_pixel_;
};

/// Whether a disc adds no more to a larger one than a square's corner or a bump does.
bool adds_little(const Disc& disc, const Disc& larger) {
    return distance(disc.at, larger.at) + disc.radius < (1.6 * larger.radius) + 0.75;
}

bool adds_little(const Branch& branch, const Disc& larger) {
    return std::ranges::all_of(branch.discs, [&](const Disc& d) { return adds_little(d, larger); });
}

/// Two lines that meet at a sharp angle run together for a while, and seem a third. This is how far
/// from their node they may take to narrow to `radius` along `arm`: 0 if the node is no such fork.
double overlap_along(const Skeleton& skeleton, std::span<const Arm> arms, Arm arm, double radius) {
    if (arms.size() != 3) {
        return 0;
    }
    const Disc& node = skeleton.nodes[skeleton.node_of(arm)];
    const Point back = unit(node.at - skeleton.disc_on(arm, (2 * node.radius) + 3).at);
    std::vector<Point> prongs;
    for (const Arm other : arms) {
        if (other != arm) {
            const Point far = skeleton.disc_on(other, (5 * node.radius) + 8).at;
            const Point near = skeleton.disc_on(other, node.radius).at;
            prongs.push_back(unit(far - (distance(far, near) > 3 ? near : node.at)));
            if (dot(prongs.back(), back) < portable::cos(55 * degree)) {
                return 0;
            }
        }
    }
    constexpr double least_sine = 0.12;
    const double sine = std::max(distance(prongs[0], prongs[1]) / 2, least_sine);
    // Thinning may leave the node as far out as where the lines part.
    return ((1.2 * std::max(node.radius - (0.65 * radius), 0.0)) + 1.1) / sine;
}

/// Drops the branches that were emptied, and joins those that are then alone at a node.
void join_passages(Skeleton& skeleton) {
    std::erase_if(skeleton.branches, [](const Branch& branch) { return branch.discs.empty(); });
    std::vector<Arm> partners(2 * skeleton.branches.size(), none);
    for (const std::vector<Arm>& arms : skeleton.arms_of_nodes()) {
        if (arms.size() == 2) {
            partners[arms[0]] = arms[1];
            partners[arms[1]] = arms[0];
        }
    }
    std::vector<Branch> joined;
    for (const Route& route : find_routes(partners)) {
        Branch whole{
            {skeleton.node_of(route.arms.front()), skeleton.node_of(route.arms.back() ^ 1)}, {}};
        for (const Arm arm : route.arms) {
            std::vector<Disc>& discs = skeleton.branches[arm / 2].discs;
            if (arm % 2 == 1) {
                std::ranges::reverse(discs);
            }
            const bool repeats = !whole.discs.empty() && whole.discs.back().at == discs[0].at;
            whole.discs.insert(whole.discs.end(), discs.begin() + (repeats ? 1 : 0), discs.end());
        }
        joined.push_back(std::move(whole));
    }
    skeleton.branches = std::move(joined);
}

enum class Forks { keep, close };

/// Removes short branches with a free end, and loops around no hole.
void prune_spurs(Skeleton& skeleton, Forks forks) {
    const std::vector<std::vector<Arm>> arms = skeleton.arms_of_nodes();
    std::vector<Arm> spurs;
    for (Arm arm = 0; arm < 2 * skeleton.branches.size(); ++arm) {
        const Branch& branch = skeleton.branches[arm / 2];
        const std::uint32_t root = skeleton.node_of(arm);
        const std::uint32_t tip = skeleton.node_of(arm ^ 1);
        constexpr std::size_t smallest_loop = 5;
        const bool hollow = root != tip || branch.discs.size() > smallest_loop;
        const auto overlaps = [&] {
            return distance(skeleton.nodes[root].at, skeleton.nodes[tip].at) <
                   overlap_along(skeleton, arms[root], arm, skeleton.nodes[tip].radius);
        };
        if (!hollow || (arms[root].size() > 2 && arms[tip].size() == 1 &&
                        (adds_little(branch, skeleton.nodes[root]) ||
                         (forks == Forks::close && overlaps())))) {
            spurs.push_back(arm);
        }
    }
    for (const Arm spur : spurs) {
        skeleton.branches[spur / 2].discs.clear();
    }
    join_passages(skeleton);
}

/// Where lines cross, thinning leaves several nodes and short branches between them.
void merge_crossings(Skeleton& skeleton, Forks forks) {
    const std::vector<std::vector<Arm>> arms = skeleton.arms_of_nodes();
    std::vector<std::pair<double, Arm>> bridges;
    for (Arm arm = 0; arm < 2 * skeleton.branches.size(); arm += 2) {
        const auto& [ends, discs] = skeleton.branches[arm / 2];
        if (ends[0] == ends[1] || arms[ends[0]].size() < 3 || arms[ends[1]].size() < 3) {
            continue;
        }
        double longest = (0.7 * (discs.front().radius + discs.back().radius)) + 1;
        if (forks == Forks::close) {
            const double waist = std::ranges::min(discs, {}, &Disc::radius).radius;
            const double first = overlap_along(skeleton, arms[ends[0]], arm, waist);
            const double last = overlap_along(skeleton, arms[ends[1]], arm + 1, waist);
            longest = first > 0 && last > 0 ? std::max(longest, first + last) : longest;
        }
        const double span = distance(discs.front().at, discs.back().at);
        if (std::max(span, std::ssize(discs) - 1.0) <= longest) {
            bridges.emplace_back(span, arm);
        }
    }
    std::ranges::sort(bridges);

    DisjointSets crossings(skeleton.nodes.size());
    std::vector<double> spans(skeleton.nodes.size());
    for (const auto& [span, arm] : bridges) {
        const std::uint32_t first = crossings.find(skeleton.node_of(arm));
        const std::uint32_t last = crossings.find(skeleton.node_of(arm + 1));
        const Disc merged{midpoint(skeleton.nodes[first].at, skeleton.nodes[last].at),
                          std::max(skeleton.nodes[first].radius, skeleton.nodes[last].radius)};
        // A fine mesh must not shrink to a point.
        const double whole = spans[first] + spans[last] + span;
        if (first != last && (whole == span || whole <= (3 * merged.radius) + 2)) {
            const std::uint32_t root = crossings.unite(first, last);
            skeleton.nodes[root] = {merged};
            spans[root] = whole;
            skeleton.branches[arm / 2].discs.clear();
        }
    }
    for (Branch& branch : skeleton.branches) {
        branch.nodes = {crossings.find(branch.nodes[0]), crossings.find(branch.nodes[1])};
    }
    join_passages(skeleton);
}

void simplify(Skeleton& skeleton) {
    // A fork shows only once the spurs around it have gone.
    for (const Forks forks : {Forks::keep, Forks::keep, Forks::close, Forks::close}) {
        prune_spurs(skeleton, forks);
        merge_crossings(skeleton, forks);
    }
    prune_spurs(skeleton, Forks::keep);
    if (skeleton.branches.size() == 1 && adds_little(skeleton.branches[0], skeleton.deepest)) {
        skeleton.branches.clear();
    }
}

}  // namespace

const Disc& Skeleton::disc_on(Arm arm, double steps) const {
    const std::vector<Disc>& discs = branches[arm / 2].discs;
    const std::size_t index = std::min(static_cast<std::size_t>(steps), discs.size() - 1);
    return discs[arm % 2 == 0 ? index : discs.size() - 1 - index];
}

std::vector<std::vector<Arm>> Skeleton::arms_of_nodes() const {
    std::vector<std::vector<Arm>> arms(nodes.size());
    for (Arm arm = 0; arm < 2 * branches.size(); ++arm) {
        arms[node_of(arm)].push_back(arm);
    }
    return arms;
}

std::vector<Skeleton> find_skeletons(const ThinShapes& thin) {
    std::vector<Skeleton> skeletons = Walker(thin).walk();
    for (Skeleton& skeleton : skeletons) {
        poll_interrupt();
        simplify(skeleton);
    }
    return skeletons;
}

std::vector<Route> find_routes(std::span<const Arm> partners) {
    std::vector<Route> routes;
    std::vector<bool> taken(partners.size() / 2);
    for (const bool ring : {false, true}) {
        for (Arm first = 0; first < partners.size(); ++first) {
            if (!taken[first / 2] && (ring || partners[first] == none)) {
                Route& route = routes.emplace_back(Route{{}, ring});
                for (Arm arm = first; arm != none && !taken[arm / 2]; arm = partners[arm ^ 1]) {
                    taken[arm / 2] = true;
                    route.arms.push_back(arm);
                }
            }
        }
    }
    return routes;
}

}  // namespace windrow::detail::tracing
