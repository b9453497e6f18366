#pragma once

#include <windrow/regions.hpp>

#include "gpu/recorder.hpp"

namespace windrow::detail {

/// An open-addressed hash table of label pairs, which threads fill together. With no 64-bit atomic,
/// a slot is claimed a word at a time: whoever loses the second word moves on to the next slot.
struct BorderTable {
    Array pairs;    ///< u32 (slots, 2), with a power of two slots.
    Array lengths;  ///< u32 (slots).
    Array used;     ///< One u32. Past half the slots, filling stops and the table is of no use.
    std::int64_t count = 0;  ///< `used`, once the host has read it.
};

BorderTable empty_border_table(const Device& device, std::int64_t slots);

/// The slots that hold the borders of so many regions, if each is connected.
std::int64_t border_slots(std::int64_t regions);

/// The borders between regions, in no order. Waits.
BorderTable count_borders(gpu::Recorder& recorder, const Regions& regions);

inline constexpr std::uint32_t hash_first = 0x9e3779b1;
inline constexpr std::uint32_t hash_second = 0x85ebca6b;
inline constexpr int hash_shift = 15;

constexpr std::uint32_t pair_hash(std::uint32_t low, std::uint32_t high) {
    const std::uint32_t mixed = ((low * hash_first) ^ high) * hash_second;
    return mixed ^ (mixed >> hash_shift);
}

/// A shader's own defines, and those of border_table.wgsl.
gpu::Defines with_pair_hash(gpu::Defines defines);

// These take a table of zeros.
void count_borders_cpu(const Regions& regions, const BorderTable& table);
void count_borders_gpu(gpu::Recorder& recorder, const Regions& regions, const BorderTable& table);

}  // namespace windrow::detail
