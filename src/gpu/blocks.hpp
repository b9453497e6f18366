#pragma once

#include "core/blocks.hpp"
#include "gpu/recorder.hpp"

// The blocks of "core/blocks.hpp" that one dispatch can take on a device.
namespace windrow::detail::gpu {

/// What an operation needs for each item.
struct Demand {
    std::int64_t item_bytes = 0;  ///< In its widest binding.
    Reach reach;
    std::int64_t multiple = 1;     ///< Blocks start on a multiple of so many items.
    double item_seconds = 0;       ///< On an H100, for a kernel that computes much.
    std::int64_t spare_bytes = 0;  ///< In a binding, beyond the items.

    /// For Recorder::dispatch().
    [[nodiscard]] std::optional<double> seconds(const Block& block) const {
        return item_seconds > 0 ? std::optional(item_seconds * static_cast<double>(block.size()))
                                : std::nullopt;
    }
};

/// The most items in one block, halo included. Throws if not even the smallest block of `items`
/// fits a binding.
std::int64_t most_items(const Recorder& recorder, std::int64_t items, const Demand& demand);

/// Most work is a single block.
std::vector<Block> blocks(const Recorder& recorder, std::int64_t items, const Demand& demand);

/// Some elements of an array, in a binding that starts early enough to need no copy.
struct AlignedBinding {
    Array words;
    std::uint32_t skip = 0;  ///< The elements before the first one that was asked for.
};

/// Elements [begin, end), of `bytes` each, of an array of padded().
AlignedBinding bind_aligned(const Array& words, std::int64_t bytes, std::int64_t begin,
                            std::int64_t end);

/// The Demand::spare_bytes that bind_aligned() needs for elements of `bytes`.
std::int64_t alignment_spare(const Device& device, std::int64_t bytes);

}  // namespace windrow::detail::gpu
