#pragma once

#include <array>
#include <cstdint>
#include <windrow/regions.hpp>

#include "gpu/recorder.hpp"
#include "regions/adjacency.hpp"

// Merges neighbouring regions, many pairs a round, in integers. It sees only the regions'
// statistics and borders, so it suits any number of axes and channels.
//
// For a region of n pixels let H be n times the sum, over channels, of ln(variance + floor): what a
// Gaussian needs to describe it. Merging A and B, which share a border of length l, costs
//
//     (H(A and B) - H(A) - H(B) + size weight · nA·nB / (nA + nB)) · sqrt(min(nA, nB)) / l
//
// In a round each region chooses its cheapest neighbour, as in Borůvka's algorithm, and the
// cheapest of those choices are carried out. Rounds do not depend on the count that is wanted. So
// they put all merges in one order, and each count takes the start of it.
namespace windrow::detail {

/// Of each channel, in squared steps of samples from 0 to 1023. Less variance than this is noise.
inline constexpr std::uint32_t merge_variance_floor = 120;
/// 0.2 / ln 2, of 65536. More evens out the sizes, and less follows edges slightly better.
inline constexpr std::uint32_t merge_size_weight = 18910;
/// The larger region counts as at most 2^this times the smaller, which bounds the rounding error.
inline constexpr std::uint32_t most_ratio_bits = 6;
/// A round takes one in so many choices. On photographs that is as accurate as one at a time, and
/// one in three is not.
inline constexpr std::uint32_t choices_per_merge = 5;

/// A border's key is log2 of its cost in 1/1024, above 16 bits of hash that break ties evenly.
inline constexpr std::uint32_t key_hash_bits = 16;
inline constexpr std::uint32_t key_octave = 1U << 26;
/// Added to the logarithm, so that none is negative.
inline constexpr std::uint32_t key_offset_octaves = 6;
/// A choice that is not mutual is made stale by the neighbour's own merge, so it counts as twice as
/// costly. A random half of those wait for a round, with this key, which keeps chains short.
inline constexpr std::uint32_t waiting_key = 0xffffffff;
/// Choices are counted by the top bits of their keys. The last bin is for those that wait.
inline constexpr std::uint32_t key_bin_bits = 10;
inline constexpr std::uint32_t key_bins = 1U << key_bin_bits;
inline constexpr std::uint32_t most_key = ((key_bins - 1) << (32 - key_bin_bits)) - key_octave - 1;

/// A merge's rank is its round, and then the top of its key. These two come after all merges.
inline constexpr std::uint32_t rank_round_bits = 10;
inline constexpr std::uint32_t unmerged_rank = 0xfffffffe;
inline constexpr std::uint32_t empty_rank = 0xffffffff;

/// Means and mean squares are in fixed point, with so many bits after the point.
inline constexpr std::uint32_t mean_bits = 16;
inline constexpr std::uint32_t square_bits = 12;

/// Of 65536: log2(1 + x) is x + x (1 - x) (a - b x + c x²) to within 0.00015, by least squares.
inline constexpr std::array<std::uint32_t, 3> log_curve{28710, 15512, 5263};

struct MergeParams {
    std::uint32_t regions;
    std::uint32_t channels;
    std::uint32_t first_weight;  ///< How many times the first channel counts.
    std::uint32_t round;
    std::uint32_t spacing;         ///< Of the next table of borders.
    std::uint32_t counts_borders;  ///< Whether this round leaves their number in the progress.
    std::uint32_t merges;          ///< For a cut: how many to carry out.
    std::uint32_t occupied;        ///< For a cut.
};

/// What the host reads between rounds.
struct MergeProgress {
    std::uint32_t occupied;  ///< The regions that began with a pixel.
    std::uint32_t merges;
    std::uint32_t borders;
};

struct MergeLink {
    std::uint32_t least_key;  ///< Among the region's borders, in this round.
    std::uint32_t choice;     ///< The first neighbour across such a border.
    std::uint32_t parent;     ///< The region that it has joined, or itself.
};

/// The arrays of the rounds, all u32. Region i is label i + 1.
struct MergeState {
    /// For each region, 64 bits each: its area, and each channel's sum and sum of squares.
    Array totals;
    /// For each region: its area, its entropy, and each channel's mean and variance with the floor.
    /// The entropy is H over the area.
    Array moments;
    Array links;
    Array ranks;  ///< Each region's rank, and then the indices 0, 1, 2 and so on to sort with them.
    Array keys;   ///< For each slot of `borders`.
    Array bins;
    Array progress;
    BorderTable borders;
    BorderTable next_borders;  ///< Empty between rounds, which swap the two.
};

/// The merges so far, in order.
struct MergeOrder {
    Array links;
    Array order;  ///< The regions that joined another, then those that did not, and the empty last.
    std::int64_t occupied = 0;
    std::int64_t merges = 0;
};

/// Merges until at most `count` regions are left, or none touch. The samples behind `stats` are
/// from 0 to 1023. `borders` is used up. Waits.
MergeOrder merge_by_variance(gpu::Recorder& recorder, const RegionStats& stats, BorderTable borders,
                             std::uint32_t first_weight, std::int64_t count);

/// `labels` after the merges that leave `count` regions, or as near to that as there are merges.
Regions cut_merges(gpu::Recorder& recorder, const MergeOrder& merged, const Array& labels,
                   std::int64_t count);

void start_merging_cpu(const MergeParams& params, const RegionStats& stats,
                       const MergeState& state);
void merge_round_cpu(const MergeParams& params, const MergeState& state);
void mark_kept_cpu(const MergeParams& params, const MergeOrder& merged, const Array& kept);
void renumber_cpu(const MergeOrder& merged, const Array& kept, const Array& numbers,
                  const Array& new_labels);

}  // namespace windrow::detail
