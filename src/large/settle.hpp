#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "large/runs.hpp"

// Superpixels across the borders of blocks. Each window is segmented on its own. A block then takes
// every superpixel that touches its core, whole, but for what earlier blocks have taken. So each
// boundary is one that some window found in the picture, and none follows a block's border. Where
// little is left of a superpixel, that goes to the neighbour which took the rest.
namespace windrow::detail::large {

struct Turn {
    Box core;
    Box window;
    std::vector<Box> earlier_cores;  ///< Of its neighbours.
    std::vector<Claim> claims;       ///< Theirs, in any order.
    double cell_pixels = 0;          ///< What a superpixel usually covers.
    /// Its own labels follow this one, and must differ from those of every other block.
    std::uint64_t last_label = 0;
};

struct Settled {
    /// Of the core. Their labels count from 1: first its own, and then `borrowed`.
    std::vector<Run> runs;
    std::uint32_t count = 0;              ///< Of its own.
    std::vector<std::uint64_t> borrowed;  ///< The labels of earlier blocks in its core.
    std::vector<Claim> claims;            ///< What later neighbours need to know.
};

/// `runs` are the superpixels of the window, each of them one piece.
Settled settle(std::span<const Run> runs, const Turn& turn);

}  // namespace windrow::detail::large
