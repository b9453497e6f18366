#pragma once

#include <cstdint>
#include <vector>
#include <windrow/array.hpp>

// The one way to split work that is too large for a binding, a submit or memory. An item is
// whatever an operation will not split: an element, a row, a slice or a tile.
namespace windrow::detail {

/// The items that an operation reads on each side of those that it makes.
struct Reach {
    std::int64_t before = 0;
    std::int64_t after = 0;
};

/// Items [begin, end), and the same with as much of their reach as there is: their halo.
struct Block {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::int64_t halo_begin = 0;
    std::int64_t halo_end = 0;

    [[nodiscard]] std::int64_t size() const { return end - begin; }
    [[nodiscard]] std::int64_t size_with_halo() const { return halo_end - halo_begin; }
    /// Where the block's own items start among those with the halo.
    [[nodiscard]] std::int64_t lead() const { return begin - halo_begin; }

    /// Of an array whose first dimension is the items.
    [[nodiscard]] Array of(const Array& array) const { return array.slice(begin, end); }
    [[nodiscard]] Array with_halo(const Array& array) const {
        return array.slice(halo_begin, halo_end);
    }
};

/// Cuts `items` into as few blocks as hold at most `most` each, halo included, and start on a
/// multiple of `multiple`. A block is never smaller than one multiple and its halo.
std::vector<Block> partition(std::int64_t items, std::int64_t most, Reach reach = {},
                             std::int64_t multiple = 1);

}  // namespace windrow::detail
