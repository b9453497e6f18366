#pragma once

#include <cstdint>
#include <span>
#include <vector>
#include <windrow/regions.hpp>

#include "large/runs.hpp"

// Connected components across the borders of blocks. Each block labels its core and one pixel
// around it. Two pieces are one if they share a pixel, so this knows nothing of connectivity.
namespace windrow::detail::large {

/// The part of a component that lies in one core.
struct Piece {
    std::int64_t first = 0;  ///< The raster index of its first pixel, in the whole image.
    std::uint32_t area = 0;
    std::uint32_t at_border = 0;  ///< 1 if it touches the whole image's.
};

struct BlockPieces {
    std::vector<Run> runs;  ///< Of the core. Label i + 1 is pieces[i].
    std::vector<Piece> pieces;
    /// The pieces' pixels just inside the core's border, and just outside. A label holds the
    /// block's number in its upper half, and the piece's index in the lower.
    std::vector<Claim> rim;
    std::vector<Claim> beyond;
    std::vector<std::uint32_t> dropped_areas;
};

struct PiecesPlace {
    std::int64_t block = 0;
    Box core;
    Box whole;
    int axes = 2;

    [[nodiscard]] Box window() const { return core.grown({1, 1, 1}, whole); }
};

/// `components` are u32 labels of the window, from 1 to `count`, on a CPU device. Those that reach
/// no other block are dropped at once if their area says so, since noise makes so many.
BlockPieces find_pieces(const Array& components, std::uint32_t count, const PiecesPlace& place,
                        const DropOptions& drop = {});

struct Link {
    std::uint64_t a = 0;
    std::uint64_t b = 0;

    friend auto operator<=>(const Link&, const Link&) = default;
};

/// The pairs of pieces that are one, from a block's `beyond` and the rims of earlier neighbours.
std::vector<Link> find_links(std::span<const Claim> beyond, std::span<const Claim> rims,
                             const Box& window);

struct Numbering {
    /// For each block, the label of each piece, or 0 if it was dropped.
    std::vector<std::vector<std::uint64_t>> tables;
    std::vector<std::int64_t> areas;  ///< Of each that has a label, in no order.
};

/// Numbers the components from 1 in the order of their first pixels, as connected_components() and
/// drop_regions() would.
Numbering number_pieces(std::vector<std::vector<Piece>> blocks, std::span<const Link> links,
                        const DropOptions& drop = {});

}  // namespace windrow::detail::large
