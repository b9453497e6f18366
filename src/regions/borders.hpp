#pragma once

#include <functional>
#include <span>

#include "regions/field.hpp"

// The borders between faces, along the cracks between pixels, cut into chains at junctions.
namespace windrow::detail::planar {

/// Each pixel's face, in borrowed rows without padding. No face is `none`.
struct FaceMap {
    int width = 0;
    int height = 0;
    const std::uint32_t* faces = nullptr;

    [[nodiscard]] const std::uint32_t* row(int y) const {
        return faces + (static_cast<std::size_t>(y) * width);
    }
    /// `none` outside the picture.
    [[nodiscard]] std::uint32_t at(Cell pixel) const {
        const bool inside = pixel.x >= 0 && pixel.y >= 0 && pixel.x < width && pixel.y < height;
        return inside ? row(pixel.y)[pixel.x] : none;
    }
};

/// Seen from a corner, the pixel on the right of the crack that leaves it each of the four ways.
inline constexpr std::array<Cell, 4> right_pixel{{{0, 0}, {-1, 0}, {-1, -1}, {0, -1}}};

struct Chain {
    Cell start;
    std::uint32_t right = none;  ///< A face, or `none` outside the picture.
    std::uint32_t left = none;
    std::uint32_t from = none;  ///< A junction, or `none` if the chain is a ring.
    std::uint32_t to = none;
    std::size_t first_step = 0;
    std::size_t step_count = 0;
    std::int64_t area = 0;  ///< What it adds to the area of a loop that runs along it.

    [[nodiscard]] bool ring() const { return from == none; }
    [[nodiscard]] bool on_frame() const { return right == none || left == none; }
};

/// A chain in one direction, which belongs to the face on its right: twice the chain's index, plus
/// one if it runs backwards.
using Side = std::uint32_t;
inline bool backwards(Side side) { return side % 2 == 1; }

/// Where three or four chains meet, or a corner of the picture.
struct Junction {
    Cell corner;
    std::array<Side, 4> leaving{none, none, none, none};  ///< In each of the four ways.
};

struct Loop {
    std::vector<Side> sides;
    std::int64_t area = 0;  ///< Negative for a hole.
};

struct Borders {
    std::vector<Chain> chains;
    std::vector<Junction> junctions;
    std::vector<std::uint8_t> steps;  ///< Indices of four_ways.

    [[nodiscard]] std::span<const std::uint8_t> steps_of(const Chain& chain) const {
        return std::span(steps).subspan(chain.first_step, chain.step_count);
    }
    [[nodiscard]] std::uint32_t owner(Side side) const {
        return backwards(side) ? chains[side / 2].left : chains[side / 2].right;
    }
    [[nodiscard]] std::uint32_t neighbour(Side side) const { return owner(side ^ 1); }

    /// Of each face, in steps.
    [[nodiscard]] std::vector<std::size_t> perimeters(std::size_t faces) const;

    /// The loops around groups of faces. Those of the group `none` are left out.
    [[nodiscard]] std::vector<Loop> loops(std::span<const std::uint32_t> group_of_face) const;
};

/// Says of a corner where four cracks meet which pixels are joined through it. If neither pair is,
/// the corner is a junction.
using Joins = std::function<Diagonal(Cell corner)>;

Borders walk_borders(const FaceMap& faces, const Joins& joins);

}  // namespace windrow::detail::planar
