#pragma once

#include <array>
#include <cstdint>

#include "segment/pixel_map.hpp"
#include "segment/recording.hpp"

// Connected components of equal value, by union-find, and the joining of small ones to their
// neighbours.
namespace windrow::detail::segment {

/// A component is known by its first pixel in raster order, its root. It is kept if it is the
/// largest of its cluster, or has at least `min_size` pixels. Any other is a fragment, and joins
/// the kept neighbour whose cluster is nearest to its own in colour. If it has none, it joins the
/// nearest fragment with an earlier root, so that no chain of fragments closes on itself. One with
/// no such neighbour is kept too.
///
/// An extra is a component that is kept for its size alone. Where there would be more than
/// `most_extras`, it takes twice that size.
///
/// The largest components are numbered first, in the order of their clusters, so that a video's
/// labels keep their numbers. The other kept components follow in the order of their roots.
struct ComponentParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t frames;
    std::uint32_t clusters;  ///< In each frame. With 0, every component is kept.
    std::uint32_t min_size;
    std::uint32_t diagonal;   ///< Whether pixels that share a corner are connected.
    std::uint32_t max_label;  ///< Later components share this label.
    std::uint32_t most_extras;

    // These are filled in for a GPU: see few_root_words.
    std::uint32_t word_threads;
    std::uint32_t border_rows;
    std::array<std::uint32_t, 2> padding;
};

/// More than any distance between colours, so that any kept neighbour is nearer than any fragment.
inline constexpr std::int32_t fragment_penalty = 1 << 22;

struct Labeling {
    PixelMap labels;
    Array count;    ///< Of each frame.
    Array centers;  ///< If asked for: each label's copy of its cluster's centre.
};

/// Labels the components of u8, u16 or 32-bit values.
Labeling label_components(gpu::Recorder& recorder, const PixelMap& values, bool diagonal);

struct ConnectOptions {
    std::uint32_t min_size = 0;
    std::uint32_t most_extras = max_pixels;
    /// If not 0, labels stop here, and the result has this many centres for each frame.
    std::uint32_t max_label = 0;
};

/// Makes an assignment to `centers` connected. A CPU overwrites the assignment.
Labeling connect(gpu::Recorder& recorder, const PixelMap& assignment, const Array& centers,
                 const ConnectOptions& options);

/// Fills `labeling`, whose labels may be the same memory as the u32 `values`.
void find_components_cpu(const ComponentParams& params, const Array& values, const Array& centers,
                         const Labeling& labeling);

}  // namespace windrow::detail::segment
