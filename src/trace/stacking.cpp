#include "trace/stacking.hpp"

#include <numeric>

#include "core/disjoint_sets.hpp"
#include "cpu/parallel.hpp"
#include "trace/contours.hpp"
#include "trace/underlap.hpp"

namespace windrow::detail::tracing {
namespace {

/// Curves that continue each other this closely across a junction become one.
constexpr double continuation_tolerance = 0.08;
constexpr std::int64_t faces_per_task = 32;

enum class Opacity : std::uint8_t { clear, partial, full };

Opacity opacity_of(const Fill& fill) {
    const auto all = [&](int alpha) {
        return fill.color.a == alpha &&
               std::ranges::all_of(fill.stops,
                                   [&](const GradientStop& stop) { return stop.color.a == alpha; });
    };
    if (all(0)) {
        return Opacity::clear;
    }
    return all(255) ? Opacity::full : Opacity::partial;
}

Contour curves_along(const PlanarMap& map, std::span<const Side> sides) {
    Contour contour;
    for (const Side side : sides) {
        append(contour, map.curves[side / 2], backwards(side));
    }
    return contour;
}

/// A sliver between two junctions may have become a line there and back.
void drop_empty(std::vector<Path>& paths) {
    for (Path& path : paths) {
        std::erase_if(path.contours, [](const Contour& contour) {
            return contour.curves.size() < 3 &&
                   std::ranges::count(contour.curves, CurveKind::line, &Curve::kind) ==
                       std::ssize(contour.curves);
        });
    }
    std::erase_if(paths, [](const Path& path) { return path.contours.empty(); });
}

std::vector<std::uint32_t> counting(std::size_t count) {
    std::vector<std::uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

class Stack {
public:
    explicit Stack(const PlanarMap& map)
        : map_(map), borders_(map.borders), layers_(map.faces.labels.size()) {
        for (std::uint32_t face = 0; face < layers_.size(); ++face) {
            layers_[face].opacity = opacity_of(map.fills[map.faces.labels[face]]);
        }
        nest_loops();
        order_faces();
        find_true_holes();
        find_backings();
    }

    [[nodiscard]] std::span<const std::uint32_t> order() const { return order_; }

    /// It has no contours if the face needs none.
    [[nodiscard]] Path path_of(std::uint32_t face) const {
        const Layer& layer = layers_[face];
        if (layer.opacity == Opacity::clear || layer.left_open) {
            return {};
        }
        Path path{map_.fills[map_.faces.labels[face]], {}};
        if (layer.backing.empty()) {
            path.contours.push_back(outline(face, loops_[layer.outer], Reach::outwards));
        }
        for (const Loop& loop : layer.backing) {
            path.contours.push_back(outline(face, loop, Reach::inwards));
        }
        for (const std::uint32_t hole : layer.holes) {
            if (layer.backing.empty() && (see_through_[hole] || is_left_open(loops_[hole]))) {
                path.contours.push_back(outline(face, loops_[hole], Reach::outwards));
            }
        }
        return path;
    }

private:
    struct Layer {
        Opacity opacity = Opacity::full;
        std::uint32_t outer = none;  ///< A loop.
        std::vector<std::uint32_t> holes;
        std::uint32_t within = none;  ///< The hole of another face that this one is in.
        /// Whether it is a hole in the face around it, through which the right paint shows.
        bool left_open = false;
        /// For the lowest of some touching opaque faces, the loops around them all.
        std::vector<Loop> backing;
    };

    [[nodiscard]] bool opaque(std::uint32_t face) const {
        return face != none && layers_[face].opacity == Opacity::full;
    }
    [[nodiscard]] bool is_left_open(const Loop& hole) const {
        return layers_[borders_.neighbour(hole.sides[0])].left_open;
    }

    /// Each connected web of chains is one hole, and the outer loops of the faces that fill it.
    void nest_loops() {
        loops_ = borders_.loops(counting(layers_.size()));
        DisjointSets webs(borders_.chains.size());
        for (const Loop& loop : loops_) {
            for (const Side side : loop.sides) {
                webs.unite(side / 2, loop.sides[0] / 2);
            }
        }
        std::vector<std::uint32_t> hole_of_web(webs.size(), none);
        for (std::uint32_t loop = 0; loop < loops_.size(); ++loop) {
            const Side side = loops_[loop].sides[0];
            if (loops_[loop].area > 0) {
                layers_[borders_.owner(side)].outer = loop;
            } else {
                layers_[borders_.owner(side)].holes.push_back(loop);
                hole_of_web[webs.find(side / 2)] = loop;
            }
        }
        for (Layer& layer : layers_) {
            layer.within = hole_of_web[webs.find(loops_[layer.outer].sides[0] / 2)];
        }
        see_through_.resize(loops_.size());
        for (const Layer& layer : layers_) {
            for (auto hole = layer.opacity == Opacity::full ? none : layer.within;
                 hole != none && !see_through_[hole]; hole = layers_[face_around(hole)].within) {
                see_through_[hole] = true;
            }
        }
    }

    [[nodiscard]] std::uint32_t face_around(std::uint32_t hole) const {
        return borders_.owner(loops_[hole].sides[0]);
    }

    /// Opaque faces come last, so that they can hide edges. Larger outlines come first, which puts
    /// each face over those around it.
    void order_faces() {
        order_ = counting(layers_.size());
        std::ranges::sort(order_, {}, [&](std::uint32_t face) {
            return std::tuple(layers_[face].opacity, -loops_[layers_[face].outer].area, face);
        });
        ranks_.resize(order_.size());
        for (std::uint32_t rank = 0; rank < order_.size(); ++rank) {
            ranks_[order_[rank]] = rank + 1;
            first_opaque_rank_ += opaque(order_[rank]) ? 0 : 1;
        }
    }

    /// The inside of an "o" is a hole in the letter, not a patch of the page's colour on top of it.
    void find_true_holes() {
        const auto around = [&](std::uint32_t face) {
            const Layer& layer = layers_[face];
            const bool alone = layer.within != none && !see_through_[layer.within] &&
                               borders_.chains[loops_[layer.outer].sides[0] / 2].ring();
            return alone ? face_around(layer.within) : none;
        };
        for (const std::uint32_t face : order_) {
            const std::uint32_t letter = around(face);
            const std::uint32_t page = letter == none ? none : around(letter);
            if (opaque(page) && !layers_[letter].left_open &&
                map_.faces.labels[page] == map_.faces.labels[face]) {
                layers_[face].left_open = true;
                ranks_[face] = 0;
            }
        }
    }

    /// With one shape under them all, no pixel among opaque faces can be left translucent.
    void find_backings() {
        DisjointSets touching(layers_.size() + 1);
        for (const Chain& chain : borders_.chains) {
            if (opaque(chain.left) && opaque(chain.right)) {
                touching.unite(chain.left, chain.right);
            }
        }
        std::vector<std::uint32_t> lowest(layers_.size(), none);
        std::vector<std::uint32_t> backer(layers_.size(), none);
        for (const std::uint32_t face : order_) {
            if (opaque(face)) {
                std::uint32_t& first = lowest[touching.find(face)];
                backer[face] = first = first == none ? face : first;
            }
        }
        for (Loop& loop : borders_.loops(backer)) {
            layers_[backer[borders_.owner(loop.sides[0])]].backing.push_back(std::move(loop));
        }
    }

    [[nodiscard]] Contour outline(std::uint32_t face, const Loop& loop, Reach reach) const {
        const Cover cover{map_.faces.map, ranks_, reach == Reach::outwards ? face : none,
                          std::max(ranks_[face] + 1, first_opaque_rank_)};
        const auto hidden = [&](Side side) {
            if (map_.square || borders_.chains[side / 2].on_frame()) {
                return false;
            }
            return reach == Reach::inwards
                       ? borders_.owner(side) != face
                       : ranks_[borders_.neighbour(side)] >= cover.lowest_hiding_rank;
        };
        std::vector<Side> sides = loop.sides;
        const auto shown = std::ranges::find_if_not(sides, hidden);
        if (shown == sides.end()) {
            return underlap(curves_along(map_, sides), true, reach, cover);
        }
        std::ranges::rotate(sides, shown);
        Contour contour;
        for (auto first = sides.begin(); first != sides.end();) {
            const bool hide = hidden(*first);
            const auto end =
                std::find_if(first, sides.end(), [&](Side s) { return hidden(s) != hide; });
            const Contour stretch = curves_along(map_, {first, end});
            append(contour, hide ? underlap(stretch, false, reach, cover) : stretch, false);
            first = end;
        }
        join_continuations(contour, map_.square ? 0 : continuation_tolerance);
        return contour;
    }

    const PlanarMap& map_;
    const Borders& borders_;
    std::vector<Layer> layers_;
    std::vector<Loop> loops_;
    std::vector<bool> see_through_;  ///< For each hole, whether anything in it is not opaque.
    std::vector<std::uint32_t> order_;
    std::vector<std::uint32_t> ranks_;  ///< From 1, or 0 for a face that is left open.
    std::uint32_t first_opaque_rank_ = 1;
};

}  // namespace

std::vector<Path> stacked_paths(const Device& device, const PlanarMap& map) {
    const Stack stack(map);
    std::vector<Path> paths(stack.order().size());
    cpu::parallel_for(device, std::ssize(paths), faces_per_task,
                      [&](std::int64_t begin, std::int64_t end) {
                          for (std::int64_t i = begin; i < end; ++i) {
                              paths[i] = stack.path_of(stack.order()[i]);
                          }
                      });
    drop_empty(paths);
    return paths;
}

std::vector<Path> cutout_paths(const PlanarMap& map) {
    std::vector<Path> paths;
    std::vector<std::uint32_t> path_of_label(map.fills.size(), none);
    for (const Loop& loop : map.borders.loops(counting(map.faces.labels.size()))) {
        const std::uint32_t label = map.faces.labels[map.borders.owner(loop.sides[0])];
        if (opacity_of(map.fills[label]) == Opacity::clear) {
            continue;
        }
        if (path_of_label[label] == none) {
            path_of_label[label] = paths.size();
            paths.push_back({map.fills[label], {}});
        }
        Contour contour = curves_along(map, loop.sides);
        // Only what is exactly in line may be joined, or the two sides of a border would differ.
        join_continuations(contour, 0);
        paths[path_of_label[label]].contours.push_back(std::move(contour));
    }
    drop_empty(paths);
    return paths;
}

}  // namespace windrow::detail::tracing
