#pragma once

#include <span>

#include "trace/geometry.hpp"
#include "trace/thinning.hpp"

// The middle lines of a shape as a graph, to the nearest pixel.
namespace windrow::detail::tracing {

/// One that fits in the shape.
struct Disc {
    Point at;
    double radius = 0;
};

/// One end of a branch: twice the branch's index, plus one for its last end.
using Arm = std::uint32_t;

struct Branch {
    std::array<std::uint32_t, 2> nodes{};
    std::vector<Disc> discs;  ///< One for each pixel, and at least two.
};

struct Node : Disc {
    bool cut = false;  ///< Whether a line ends here because the rest of it is a solid area.
};

/// A dot has no branches. A ring is a branch with both ends at one node.
struct Skeleton {
    std::uint32_t shape = none;
    Disc deepest;
    std::vector<Node> nodes;
    std::vector<Branch> branches;

    [[nodiscard]] std::uint32_t node_of(Arm arm) const { return branches[arm / 2].nodes[arm % 2]; }
    /// Counted from the arm's node, and no farther than its branch goes.
    [[nodiscard]] const Disc& disc_on(Arm arm, double steps) const;
    [[nodiscard]] std::vector<std::vector<Arm>> arms_of_nodes() const;
};

/// One for each shape, without the spurs that corners and bumps cause, and with one node where
/// lines cross.
std::vector<Skeleton> find_skeletons(const ThinShapes& thin);

/// Branches that follow each other, each by the arm at which it is entered.
struct Route {
    std::vector<Arm> arms;
    bool ring = false;
};

/// `partners` has the arm that each arm goes on into, or `none`.
std::vector<Route> find_routes(std::span<const Arm> partners);

}  // namespace windrow::detail::tracing
