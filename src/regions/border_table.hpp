#pragma once

#include <atomic>
#include <cstdint>
#include <windrow/array.hpp>

#include "core/arrays.hpp"
#include "gpu/shaders.hpp"

// An open-addressed hash table of label pairs, which threads fill together. With no 64-bit atomic,
// a slot is claimed a word at a time: whoever loses the second word moves on to another slot.
// border_table.wgsl is its twin.
namespace windrow::detail {

struct BorderTable {
    Array pairs;    ///< u32 (slots, 2), with a power of two slots. The lower label is first.
    Array lengths;  ///< u32 (slots).
    Array used;     ///< One u32. Past half the slots, filling stops and the table is of no use.
    /// A pair first tries the slots near the sum of its labels times this, over 65536. Neighbours'
    /// labels are mostly close, so a pass over the table then stays in the cache.
    std::uint32_t spacing = 0;
    std::int64_t count = 0;  ///< `used`, once the host has read it.

    [[nodiscard]] std::int64_t slots() const { return lengths.capacity(); }
};

/// The slots that so many borders fill at most half of.
std::int64_t slots_for_borders(std::int64_t borders);

BorderTable empty_border_table(const Device& device, std::int64_t slots, std::int64_t regions);

/// After so many tries near its labels, a pair goes by its hash alone.
inline constexpr std::uint32_t near_turns = 8;

inline constexpr std::uint32_t hash_first = 0x9e3779b1;
inline constexpr std::uint32_t hash_second = 0x85ebca6b;
inline constexpr int hash_shift = 15;

constexpr std::uint32_t pair_hash(std::uint32_t low, std::uint32_t high) {
    const std::uint32_t mixed = ((low * hash_first) ^ high) * hash_second;
    return mixed ^ (mixed >> hash_shift);
}

/// A shader's own defines, and those of border_table.wgsl.
gpu::Defines with_border_table(gpu::Defines defines);

/// The way into a table on a CPU device, for any number of threads.
class BorderWriter {
public:
    explicit BorderWriter(const BorderTable& table)
        : pairs_(host_data<std::uint32_t>(table.pairs)),
          lengths_(host_data<std::uint32_t>(table.lengths)),
          slots_(table.slots()),
          spacing_(table.spacing) {}

    /// Returns whether the border is new to the table.
    [[nodiscard]] bool add(std::uint32_t low, std::uint32_t high, std::uint32_t length) const {
        const std::uint32_t hash = pair_hash(low, high);
        const std::uint32_t home = (std::uint64_t{low + high} * spacing_) >> 16;
        for (std::uint32_t turn = 0; turn < near_turns + slots_; ++turn) {
            const std::uint32_t near = home + ((hash + turn) % near_turns);
            const std::int64_t slot =
                (turn < near_turns ? near : hash + (turn * ((hash >> 16) | 1))) & (slots_ - 1);
            if (claim(2 * slot, low) && claim((2 * slot) + 1, high)) {
                return std::atomic_ref(lengths_[slot]).fetch_add(length, relaxed) == 0;
            }
        }
        return false;
    }

private:
    static constexpr auto relaxed = std::memory_order_relaxed;

    /// Whether the word holds `label`, after setting it if it was free.
    [[nodiscard]] bool claim(std::int64_t word, std::uint32_t label) const {
        const std::atomic_ref cell(pairs_[word]);
        std::uint32_t held = cell.load(relaxed);
        return (held == 0 && cell.compare_exchange_strong(held, label, relaxed)) || held == label;
    }

    std::uint32_t* pairs_;
    std::uint32_t* lengths_;
    std::int64_t slots_;
    std::uint32_t spacing_;
};

}  // namespace windrow::detail
