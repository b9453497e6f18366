// Corners are removed one at a time, the least missed first, as in Visvalingam and Whyatt's method.
// Removing one sweeps its line over a triangle. Lines do not cross, so any other that reaches into
// the triangle has a point in it, or else is its third side. Without those, the map keeps its
// shape.

#include "regions/polylines.hpp"

#include <iterator>
#include <queue>

#include "core/interrupt.hpp"

namespace windrow::detail::planar {
namespace {

/// The most corners that one segment stands for. It bounds the work for each corner.
constexpr std::size_t max_span = 512;
constexpr std::size_t removals_per_poll = 1 << 10;

std::int64_t dot(Cell a, Cell b) { return (std::int64_t{a.x} * b.x) + (std::int64_t{a.y} * b.y); }

double squared_distance(Cell point, Cell from, Cell to) {
    const Cell along = to - from;
    const std::int64_t progress = dot(point - from, along);
    if (progress <= 0 || progress >= dot(along, along)) {
        const Cell offset = point - (progress <= 0 ? from : to);
        return dot(offset, offset);
    }
    const double across = dot(point - from, {-along.y, along.x});
    return across * across / dot(along, along);
}

/// A bit for each corner of a picture.
class CornerSet {
public:
    explicit CornerSet(Cell size)
        : words_(Field<std::uint64_t>::filled((size.x / 64) + 1, size.y + 1, 0)) {}

    void insert(Cell corner) { words_[word(corner)] |= bit(corner); }
    void erase(Cell corner) { words_[word(corner)] &= ~bit(corner); }
    [[nodiscard]] bool contains(Cell corner) const {
        return (words_[word(corner)] & bit(corner)) != 0;
    }

    /// Its sides count as inside.
    [[nodiscard]] bool any_in_triangle(std::array<Cell, 3> tips) const {
        std::ranges::sort(tips, {}, &Cell::y);
        const auto [top, middle, bottom] = tips;
        for (int y = top.y; y <= bottom.y; ++y) {
            const Stretch one = crossing(top, bottom, y);
            const Stretch other = y < middle.y || middle.y == bottom.y
                                      ? crossing(top, middle, y)
                                      : crossing(middle, bottom, y);
            if (any_in_row(y, {std::min(one.first, other.first), std::max(one.last, other.last)})) {
                return true;
            }
        }
        return false;
    }

private:
    /// Empty if `last` is less than `first`.
    struct Stretch {
        int first;
        int last;
    };

    static Cell word(Cell corner) { return {corner.x / 64, corner.y}; }
    static std::uint64_t bit(Cell corner) { return std::uint64_t{1} << (corner.x % 64); }

    /// The corners of a row that lie on a segment.
    static Stretch crossing(Cell upper, Cell lower, int y) {
        const std::int64_t height = lower.y - upper.y;
        if (height == 0) {
            return {std::min(upper.x, lower.x), std::max(upper.x, lower.x)};
        }
        const std::int64_t scaled = dot({upper.x, lower.x}, {lower.y - y, y - upper.y});
        const int x = scaled / height;
        return {scaled % height == 0 ? x : x + 1, x};
    }

    [[nodiscard]] bool any_in_row(int y, Stretch stretch) const {
        for (int x = stretch.first; x <= stretch.last; x = (x | 63) + 1) {
            const std::uint64_t onward = words_[word({x, y})] >> (x % 64);
            if (onward << (63 - std::min(stretch.last - x, 63)) != 0) {
                return true;
            }
        }
        return false;
    }

    Field<std::uint64_t> words_;
};

class Simplifier {
public:
    Simplifier(const Polylines& exact, const Borders& borders, Cell size, double tolerance)
        : exact_(exact), borders_(borders), max_error_(tolerance * tolerance), kept_(size) {
        for (const Cell point : exact.points) {
            kept_.insert(point);
        }
        for (std::size_t chain = 0; chain < borders.chains.size(); ++chain) {
            counts_.push_back(exact.of(chain).size());
        }
    }

    Polylines simplify_all() {
        std::vector<std::size_t> hindered;
        for (std::size_t chain = 0; chain < counts_.size(); ++chain) {
            if (!simplify(chain)) {
                hindered.push_back(chain);
            }
        }
        // What was in their way may be gone by now.
        for (const std::size_t chain : hindered) {
            simplify(chain);
        }

        Polylines lines;
        for (std::size_t chain = 0; chain < counts_.size(); ++chain) {
            std::ranges::copy_if(exact_.of(chain), std::back_inserter(lines.points),
                                 [&](Cell point) { return kept_.contains(point); });
            lines.starts.push_back(lines.points.size());
        }
        return lines;
    }

private:
    /// A corner's neighbours among those that are kept.
    struct Link {
        std::size_t before = 0;
        std::size_t after = 0;

        [[nodiscard]] std::size_t span() const { return after - before; }
    };

    struct Removal {
        double error;
        std::size_t span;  ///< It grows when a neighbour goes, which outdates this removal.
        std::size_t corner;

        friend auto operator<=>(const Removal&, const Removal&) = default;
    };

    /// Returns false if another point was in the way.
    bool simplify(std::size_t chain) {
        const std::span<const Cell> line = exact_.of(chain);
        const std::size_t fewest = fewest_points(chain);
        if (counts_[chain] <= fewest) {
            return true;
        }
        link(line);
        for (std::size_t corner = links_[0].after; corner + 1 < line.size();
             corner = links_[corner].after) {
            propose(line, corner);
        }
        bool unhindered = true;
        while (!removals_.empty()) {
            if (++tried_ % removals_per_poll == 0) {
                poll_interrupt();
            }
            const Removal removal = removals_.top();
            removals_.pop();
            const Link link = links_[removal.corner];
            if (link.span() != removal.span || counts_[chain] == fewest) {
                continue;
            }
            if (!remove(line[link.before], line[removal.corner], line[link.after])) {
                unhindered = false;
                continue;
            }
            --counts_[chain];
            links_[link.before].after = link.after;
            links_[link.after].before = link.before;
            propose(line, link.before);
            propose(line, link.after);
        }
        return unhindered;
    }

    /// A closed line stays a triangle, and only one line between two junctions can be straight.
    [[nodiscard]] std::size_t fewest_points(std::size_t index) const {
        const Chain& chain = borders_.chains[index];
        if (chain.from == chain.to) {
            return 4;
        }
        const auto is_straight_twin = [&](Side side) {
            if (side == none || counts_[side / 2] > 2) {
                return false;
            }
            const Chain& other = borders_.chains[side / 2];
            return (backwards(side) ? other.from : other.to) == chain.to;
        };
        return std::ranges::any_of(borders_.junctions[chain.from].leaving, is_straight_twin) ? 3
                                                                                             : 2;
    }

    void link(std::span<const Cell> line) {
        links_.resize(line.size());
        for (std::size_t corner = 1, before = 0; corner < line.size(); ++corner) {
            if (kept_.contains(line[corner])) {
                links_[before].after = corner;
                links_[corner].before = before;
                before = corner;
            }
        }
    }

    void propose(std::span<const Cell> line, std::size_t corner) {
        const Link link = links_[corner];
        if (corner == 0 || corner + 1 == line.size() || link.span() > max_span) {
            return;
        }
        double error = 0;
        for (std::size_t i = link.before + 1; i < link.after && error <= max_error_; ++i) {
            error = std::max(error, squared_distance(line[i], line[link.before], line[link.after]));
        }
        if (error <= max_error_) {
            removals_.push({error, link.span(), corner});
        }
    }

    bool remove(Cell before, Cell corner, Cell after) {
        const std::array tips{before, corner, after};
        for (const Cell tip : tips) {
            kept_.erase(tip);
        }
        const bool hindered = kept_.any_in_triangle(tips);
        kept_.insert(before);
        kept_.insert(after);
        if (hindered) {
            kept_.insert(corner);
        }
        return !hindered;
    }

    const Polylines& exact_;
    const Borders& borders_;
    double max_error_;  ///< Squared, as all errors are.
    CornerSet kept_;
    std::vector<std::size_t> counts_;  ///< Of the points that each chain has left.
    std::vector<Link> links_;
    std::priority_queue<Removal, std::vector<Removal>, std::greater<>> removals_;
    std::size_t tried_ = 0;
};

}  // namespace

Polylines exact_polylines(const Borders& borders) {
    Polylines lines;
    lines.starts.reserve(borders.chains.size() + 1);
    for (const Chain& chain : borders.chains) {
        Cell corner = chain.start;
        int heading = -1;
        for (const int way : borders.steps_of(chain)) {
            if (way != heading) {
                lines.points.push_back(corner);
            }
            heading = way;
            corner = corner + four_ways[way];
        }
        lines.points.push_back(corner);
        lines.starts.push_back(lines.points.size());
    }
    return lines;
}

Polylines simplified(const Polylines& exact, const Borders& borders, Cell size, double tolerance) {
    return Simplifier(exact, borders, size, tolerance).simplify_all();
}

}  // namespace windrow::detail::planar
