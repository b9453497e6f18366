#pragma once

#include <cstdint>
#include <optional>
#include <windrow/components.hpp>

#include "segment/band_map.hpp"

// Makes an assignment connected, on top of volume_components.hpp.
namespace windrow::detail::segment {

/// A piece is a 6-connected part of a cluster. It is kept if it is the first of its cluster's
/// largest, or is an extra: one of at least `min_size` pixels. Any other is a fragment, and joins a
/// neighbour by the rule in components.hpp. Labels are in the order of the kept pieces.
struct FragmentRule {
    std::int64_t min_size = 1;
    /// If given, only the largest extras are kept, as far as they bring the labels up to this.
    std::optional<std::int64_t> most_labels;
    std::int64_t sure_size = max_pixels;  ///< An extra of this size is kept all the same.
};

/// `means` has `words` for each cluster. Waits.
Components join_fragments(gpu::Recorder& recorder, Array assignment, const Extent& extent,
                          const Array& means, std::int64_t words, const FragmentRule& rule);

struct FragmentParams {
    PerAxis size;
    std::array<std::uint32_t, 2> threads;
    std::array<std::uint32_t, 2> bound;
    std::uint32_t min_size;
    std::uint32_t second_turn;  ///< A least value is found first, and then the first piece with it.
    std::array<std::uint32_t, 2> padding;
};

/// In place of the size of a cluster's largest piece.
inline constexpr std::uint32_t largest_piece = 0xffffffff;
/// More than any level_distance(), so that any kept neighbour is nearer than any fragment.
inline constexpr std::uint32_t band_fragment_penalty = 1U << 24;

/// Pieces, with a row for each in the tables.
struct Pieces {
    Array labels;
    Extent extent;
    Array sizes;
    Array clusters;
};

/// Fills the tables, whose sizes are zero.
void measure_pieces_cpu(const Array& assignment, const Pieces& pieces);
/// Marks the largest pieces. `tally` gets their number, that of the extras, and the extras' sizes.
void rank_pieces_cpu(const FragmentParams& params, const Pieces& pieces, std::int64_t clusters,
                     const Array& tally);
/// Each piece's label, and their count.
Components number_pieces_cpu(const FragmentParams& params, const Pieces& pieces, const Array& means,
                             std::int64_t words);

}  // namespace windrow::detail::segment
