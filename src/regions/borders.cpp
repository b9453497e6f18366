#include "regions/borders.hpp"

#include <bit>

#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "regions/labels.hpp"

namespace windrow::detail::planar {
namespace {

constexpr std::size_t chains_per_poll = 1 << 14;
// A Side has 32 bits.
constexpr std::size_t max_chains = 1 << 30;

constexpr int rightwards = 0;
constexpr int downwards = 1;

/// Rows that lie about a power of two apart evict each other from the cache.
int padded(int width) { return width + (width / 64); }

int opposite(int way) { return way ^ 2; }

class BorderWalker {
public:
    BorderWalker(const FaceMap& faces, const Joins& joins)
        : faces_(faces),
          joins_(joins),
          corners_(Field<std::uint8_t>::filled(padded(faces.width + 1), faces.height + 1, 0)) {}

    Borders walk_all() {
        mark_cracks();
        for (std::uint32_t junction = 0; junction < borders_.junctions.size(); ++junction) {
            const Cell corner = borders_.junctions[junction].corner;
            while ((corners_[corner] & cracks) != 0) {
                walk(corner, junction);
            }
        }
        for (int y = 0; y < corners_.height; ++y) {
            for_each_open_corner(y, [&](Cell corner) {
                while ((corners_[corner] & cracks) != 0) {
                    walk(corner, none);
                }
            });
        }
        return std::move(borders_);
    }

private:
    // A corner's bits. The lowest four are the cracks that leave it and are not yet walked.
    static constexpr unsigned cracks = 15;
    static constexpr unsigned junction_bit = 16;
    static constexpr unsigned falling_bit = 32;
    static constexpr unsigned rising_bit = 64;

    [[nodiscard]] std::uint32_t face_right_of(Cell corner, int way) const {
        return faces_.at(corner + right_pixel[way % 4]);
    }

    void mark_cracks() {
        const int width = faces_.width;
        const std::vector<std::uint32_t> outside(width, none);
        std::vector<std::uint32_t> positions(width + position_slack);
        const auto differences = [&](const std::uint32_t* a, const std::uint32_t* b, int count) {
            return std::span(positions).first(find_differences(a, b, count, positions.data()));
        };
        for (int y = 0; y <= faces_.height; ++y) {
            poll_interrupt();
            const std::uint32_t* above = y > 0 ? faces_.row(y - 1) : outside.data();
            const std::uint32_t* below = y < faces_.height ? faces_.row(y) : outside.data();
            for (const int x : differences(above, below, width)) {
                mark_crack({x, y}, rightwards);
            }
            if (y < faces_.height) {
                mark_crack({0, y}, downwards);
                for (const int x : differences(below, below + 1, width - 1)) {
                    mark_crack({x + 1, y}, downwards);
                }
                mark_crack({width, y}, downwards);
            }
            for_each_open_corner(y, [&](Cell corner) { mark_corner(corner, corners_[corner]); });
            row_starts_.push_back(borders_.junctions.size());
        }
    }

    void mark_crack(Cell corner, int way) {
        corners_[corner] |= 1U << way;
        corners_[corner + four_ways[way]] |= 1U << opposite(way);
    }

    /// Those of a row that have a crack left to walk.
    template <class Visit>
    void for_each_open_corner(int y, const Visit& visit) {
        const std::uint8_t* const row = &corners_[{0, y}];
        const auto next = [&](int x) {
            return skip_equal<std::uint8_t>(row, x, corners_.width, 0);
        };
        for (int x = next(0); x < corners_.width; x = next(x + 1)) {
            if ((row[x] & cracks) != 0) {
                visit(Cell{x, y});
            }
        }
    }

    void mark_corner(Cell corner, unsigned ways) {
        const Diagonal diagonal = ways == cracks ? joins_(corner) : Diagonal::neither;
        const bool of_picture = (corner.x == 0 || corner.x == faces_.width) &&
                                (corner.y == 0 || corner.y == faces_.height);
        if (diagonal != Diagonal::neither) {
            ways |= diagonal == Diagonal::falling ? falling_bit : rising_bit;
        } else if (std::popcount(ways) > 2 || of_picture) {
            ways |= junction_bit;
            borders_.junctions.push_back({corner});
        }
        corners_[corner] = ways;
    }

    /// Where a chain goes on that reached this corner through the crack `back`.
    [[nodiscard]] int way_on(Cell corner, int back) const {
        if ((corners_[corner] & falling_bit) != 0) {
            return 3 - back;
        }
        if ((corners_[corner] & rising_bit) != 0) {
            return back ^ 1;
        }
        return std::countr_zero((corners_[corner] & cracks) | junction_bit) % 4;
    }

    [[nodiscard]] std::uint32_t junction_at(Cell corner) const {
        const auto first = borders_.junctions.begin();
        const auto column = [](const Junction& junction) { return junction.corner.x; };
        return std::ranges::lower_bound(first + row_starts_[corner.y],
                                        first + row_starts_[corner.y + 1], corner.x, {}, column) -
               first;
    }

    void walk(Cell start, std::uint32_t from) {
        if (borders_.chains.size() % chains_per_poll == 0) {
            poll_interrupt();
            if (borders_.chains.size() >= max_chains) {
                fail(ErrorCode::limit_exceeded, "regions have more than ", max_chains, " borders");
            }
        }
        const int first_way = std::countr_zero(corners_[start]);
        Chain chain{start,
                    face_right_of(start, first_way),
                    face_right_of(start, first_way + 3),
                    from,
                    none,
                    borders_.steps.size()};
        Cell corner = start;
        for (int way = first_way;;) {
            borders_.steps.push_back(way);
            chain.area += static_cast<std::int64_t>(corner.x) * four_ways[way].y;
            corners_[corner] &= ~(1U << way);
            corner = corner + four_ways[way];
            corners_[corner] &= ~(1U << opposite(way));
            if ((corners_[corner] & junction_bit) != 0) {
                chain.to = junction_at(corner);
                const Side side = 2 * borders_.chains.size();
                borders_.junctions[from].leaving[first_way] = side;
                borders_.junctions[chain.to].leaving[opposite(way)] = side + 1;
                break;
            }
            way = way_on(corner, opposite(way));
            if ((corners_[corner] & (1U << way)) == 0) {
                break;
            }
        }
        chain.step_count = borders_.steps.size() - chain.first_step;
        borders_.chains.push_back(chain);
    }

    FaceMap faces_;
    const Joins& joins_;
    std::vector<std::uint32_t> row_starts_{0};  ///< Each row's first junction, and the end.
    Field<std::uint8_t> corners_;
    Borders borders_;
};

}  // namespace

Borders walk_borders(const FaceMap& faces, const Joins& joins) {
    return BorderWalker(faces, joins).walk_all();
}

std::vector<std::size_t> Borders::perimeters(std::size_t faces) const {
    std::vector<std::size_t> sums(faces);
    for (Side side = 0; side < 2 * chains.size(); ++side) {
        if (owner(side) != none) {
            sums[owner(side)] += chains[side / 2].step_count;
        }
    }
    return sums;
}

std::vector<Loop> Borders::loops(std::span<const std::uint32_t> group_of_face) const {
    const auto group = [&](std::uint32_t face) {
        return face == none ? none : group_of_face[face];
    };
    const auto bounds = [&](Side side) { return group(owner(side)) != group(neighbour(side)); };
    // The sharpest right turn that leaves the group keeps the group on the right.
    const auto next = [&](Side side) {
        const Chain& chain = chains[side / 2];
        if (chain.ring()) {
            return side;
        }
        const auto& leaving = junctions[backwards(side) ? chain.from : chain.to].leaving;
        auto way = std::ranges::find(leaving, side ^ 1) - leaving.begin();
        do {
            way = (way + 3) % 4;
        } while (leaving[way] == none || !bounds(leaving[way]));
        return leaving[way];
    };

    std::vector<Loop> found;
    std::vector<bool> used(2 * chains.size());
    for (Side first = 0; first < used.size(); ++first) {
        if (used[first] || group(owner(first)) == none || !bounds(first)) {
            continue;
        }
        Loop& loop = found.emplace_back();
        for (Side side = first; !used[side]; side = next(side)) {
            used[side] = true;
            loop.sides.push_back(side);
            loop.area += backwards(side) ? -chains[side / 2].area : chains[side / 2].area;
        }
    }
    return found;
}

}  // namespace windrow::detail::planar
