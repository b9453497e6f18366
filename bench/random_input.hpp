#pragma once

#include <cstdint>

// The primitives' input as a function of the index, so that CUB's program and the checks in
// operations/primitives.py can make the same.
namespace windrow::bench {

inline std::uint32_t random_value(std::uint32_t index) {
    std::uint32_t bits = index + 1;
    for (int round = 0; round < 3; ++round) {
        bits *= 0x9E3779B1U;
        bits ^= bits >> 15;
    }
    return bits;
}

/// 1 for half of the indices.
inline std::uint32_t random_flag(std::uint32_t index) { return (random_value(index) >> 7) & 1; }

}  // namespace windrow::bench
