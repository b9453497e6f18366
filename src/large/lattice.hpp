#pragma once

#include <array>
#include <cstdint>
#include <vector>
#include <windrow/raster.hpp>

// Cuts an image that is too large for memory into blocks along every axis. core/blocks.hpp cuts
// what is in memory, along one.
namespace windrow::detail::large {

/// Along depth, height and width. An image of two axes has a depth of 1.
using Point = std::array<std::int64_t, 3>;

/// Which of those axes are reversed.
using Mirrors = std::array<bool, 3>;

/// The pixels from `begin` up to, but not including, `end`.
struct Box {
    Point begin{};
    Point end{};

    [[nodiscard]] Point sides() const {
        return {end[0] - begin[0], end[1] - begin[1], end[2] - begin[2]};
    }
    [[nodiscard]] std::int64_t rows() const { return (end[0] - begin[0]) * (end[1] - begin[1]); }
    [[nodiscard]] std::int64_t width() const { return end[2] - begin[2]; }
    [[nodiscard]] std::int64_t pixels() const { return rows() * width(); }
    [[nodiscard]] bool has_row(std::int64_t z, std::int64_t y) const {
        return z >= begin[0] && z < end[0] && y >= begin[1] && y < end[1];
    }
    /// The place of a pixel among the box's, in raster order.
    [[nodiscard]] std::int64_t index(std::int64_t z, std::int64_t y, std::int64_t x) const {
        return ((((z - begin[0]) * (end[1] - begin[1])) + y - begin[1]) * width()) + x - begin[2];
    }

    /// Calls visit(z, y) for each row, in order.
    template <class Visit>
    void for_each_row(const Visit& visit) const {
        for (std::int64_t z = begin[0]; z < end[0]; ++z) {
            for (std::int64_t y = begin[1]; y < end[1]; ++y) {
                visit(z, y);
            }
        }
    }

    [[nodiscard]] bool overlaps(const Box& other) const {
        return other.begin[0] < end[0] && other.begin[1] < end[1] && other.begin[2] < end[2] &&
               begin[0] < other.end[0] && begin[1] < other.end[1] && begin[2] < other.end[2];
    }

    /// With a margin on every side, as far as that lies within `limits`.
    [[nodiscard]] Box grown(const Point& margin, const Box& limits) const;

    friend bool operator==(const Box&, const Box&) = default;
};

Box whole_of(const Extent& extent);

/// The format of a part of an image.
RasterFormat format_of(RasterFormat whole, const Box& part);

/// Which of two neighbouring blocks comes first.
enum class Order {
    raster,  ///< For one process, which then remembers only a row of blocks.
    /// For many: every other block along each axis comes first, so no chain of blocks that wait for
    /// each other is longer than 4, or 8 in a volume.
    alternating,
};

/// Blocks, numbered in raster order. Their cores cover the image once, and a window is a core with
/// its halo. Only the windows of neighbours, corners included, overlap.
class Lattice {
public:
    /// Where blocks may start along each axis, ascending from 0, and then the image's side.
    using Cuts = std::array<std::vector<std::int64_t>, 3>;

    /// Takes as many of the cuts as leave room for the halos.
    Lattice(const Cuts& allowed, const Point& halo);

    /// The largest blocks whose windows have about `pixels`, and which start on a `multiple`.
    static Lattice within(const Extent& extent, const Point& halo, std::int64_t pixels,
                          std::int64_t multiple);

    [[nodiscard]] std::int64_t count() const { return along(0) * along(1) * along(2); }
    [[nodiscard]] Box whole() const;
    [[nodiscard]] Box core(std::int64_t block) const;
    /// The one whose core has this pixel.
    [[nodiscard]] std::int64_t block_at(const Point& pixel) const;
    /// The adaptive method halves a window, and in smooth areas boundaries are then three times as
    /// frequent at multiples of 4 from its origin. With an odd halo no seam lies there, if the
    /// window is segmented with its mirrors(). For that it may start two pixels late.
    [[nodiscard]] Box window(std::int64_t block) const;
    /// The first block along an axis has no halo to start with, and so is turned around.
    [[nodiscard]] Mirrors mirrors(std::int64_t block) const;
    /// The neighbours that come before it.
    [[nodiscard]] std::vector<std::int64_t> earlier(std::int64_t block, Order order) const;
    /// In raster order, no block is further than this from an earlier neighbour.
    [[nodiscard]] std::int64_t furthest_neighbor() const;

private:
    [[nodiscard]] std::int64_t along(int axis) const { return std::ssize(cuts_[axis]) - 1; }
    [[nodiscard]] Point position(std::int64_t block) const;

    Cuts cuts_;
    Point halo_;
};

}  // namespace windrow::detail::large
