#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

// Batcher's odd-even merge ("Sorting Networks and Their Applications", 1968), as lists.
namespace windrow::detail {

/// Puts the lesser of two places' values in the first.
struct Exchange {
    std::int64_t low;
    std::int64_t high;
};
using Network = std::vector<Exchange>;

inline Network sorting_network(std::int64_t count) {
    Network network;
    for (std::int64_t run = 1; run < count; run *= 2) {
        for (std::int64_t gap = run; gap > 0; gap /= 2) {
            for (std::int64_t i = 0; i + gap < count; ++i) {
                if (i / (2 * run) == (i + gap) / (2 * run) && (gap == run || i / gap % 2 == 1)) {
                    network.push_back({i, i + gap});
                }
            }
        }
    }
    return network;
}

/// For two sorted runs of `count` each. It is that of a power of two, as if the lowest value came
/// before them and the highest after.
inline Network merging_network(std::int64_t count) {
    const auto run = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(count)));
    Network network;
    for (std::int64_t gap = run; gap > 0; gap /= 2) {
        for (std::int64_t i = 0; i + gap < 2 * count; ++i) {
            if (gap == run || (i + run - count) / gap % 2 == 1) {
                network.push_back({i, i + gap});
            }
        }
    }
    return network;
}

/// Without the exchanges on which no place from `first` to `last` depends.
inline Network for_ranks(const Network& network, std::int64_t first, std::int64_t last) {
    std::vector<std::int64_t> used;
    for (std::int64_t rank = first; rank <= last; ++rank) {
        used.push_back(rank);
    }
    Network kept;
    std::for_each(network.rbegin(), network.rend(), [&](Exchange step) {
        if (std::ranges::any_of(
                used, [&](auto place) { return place == step.low || place == step.high; })) {
            kept.push_back(step);
            used.insert(used.end(), {step.low, step.high});
        }
    });
    std::ranges::reverse(kept);
    return kept;
}

}  // namespace windrow::detail
