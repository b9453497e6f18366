#pragma once

#include <cstdint>
#include <windrow/primitives.hpp>

namespace windrow::detail {

/// The sizes that a GPU sort works in.
struct SortTiling {
    std::int64_t digit_bits;
    std::int64_t keys_per_thread;
    /// A workgroup takes a run of consecutive tiles. This many runs fill a large GPU several times
    /// over, and keep their table of counts small beside the keys.
    std::int64_t max_runs = 8192;
};

/// Four passes for 32 bits, in 19 KiB of workgroup memory.
inline constexpr SortTiling fast_sort_tiling{.digit_bits = 8, .keys_per_thread = 16};
/// Five passes, within the 16 KiB that WebGPU guarantees.
inline constexpr SortTiling lean_sort_tiling{.digit_bits = 7, .keys_per_thread = 12};

/// The fastest that fits the device.
SortTiling sort_tiling(const Device& device);

// These take at least one key of capacity. The values may be no array.
Sorted sort_cpu(const Sorted& input, int key_bits);
Sorted sort_gpu(const Sorted& input, int key_bits, const SortTiling& tiling);

/// New arrays of the same types and count.
Sorted empty_like(const Sorted& input);

}  // namespace windrow::detail
