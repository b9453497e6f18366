#pragma once

#include <windrow/regions.hpp>

namespace windrow::detail {

/// An open-addressed hash table of label pairs, which threads fill together. With no 64-bit atomic,
/// a slot is claimed a word at a time: whoever loses the second word moves on to the next slot.
struct BorderTable {
    Array pairs;    ///< u32 (slots, 2), with a power of two slots.
    Array lengths;  ///< u32 (slots).
    Array used;     ///< One u32. Past half the slots, filling stops and the table is of no use.
};

constexpr std::uint32_t pair_hash(std::uint32_t low, std::uint32_t high) {
    const std::uint32_t mixed = ((low * 0x9e3779b1U) ^ high) * 0x85ebca6bU;
    return mixed ^ (mixed >> 15);
}

// These take a table of zeros.
void count_borders_cpu(const Regions& regions, const BorderTable& table);
void count_borders_gpu(const Regions& regions, const BorderTable& table);

}  // namespace windrow::detail
