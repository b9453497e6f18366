#pragma once

#include <array>
#include <cstdint>

#include "segment/pixel_map.hpp"
#include "segment/recording.hpp"

// Moves the boundaries between connected labels a pixel at a time, from coarse to fine, after Yao,
// Boben, Fidler and Urtasun, "Real-Time Coarse-to-Fine Topologically Preserving Segmentation",
// 2015.
namespace windrow::detail::segment {

/// In a pass, each pixel weighs one rival: the first other label among its four neighbours. It
/// moves if that costs less and its 3x3 neighbourhood shows that its own label stays connected
/// without it. The four places of a quad of 2x2 pixels take turns, so no two pixels that move
/// together see each other.
struct BoundaryParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t frames;
    std::uint32_t labels;  ///< The centres of each frame.
    std::uint32_t scale;   ///< How many times the map has doubled since the centres were placed.
    std::int32_t gain;     ///< See gain_shift.
    std::int32_t reach;    ///< Offsets from a centre are clamped to this, in sixteenths of a pixel.
    std::int32_t
        edge_cost;  ///< Of a differing neighbour: four of these, or three for a diagonal one.
    std::uint32_t
        reversed;  ///< Whether rivals are sought below, right, left and above, in that order.

    // These are filled in for a GPU.
    std::uint32_t passes;
    std::uint32_t enlarges;
    std::uint32_t tile_height;
    std::uint32_t first_tile;
    std::uint32_t padding0;
    std::array<std::uint32_t, 2> padding1;
};

/// The labels after up to finer_passes passes, in which `reversed` alternates. They may come from a
/// map half as fine as `colors`, whose masked pixels then get 0.
PixelMap move_boundaries(gpu::Recorder& recorder, const BoundaryParams& params, int passes,
                         const PixelMap& colors, const Array& centers, const PixelMap& labels);

void move_boundaries_cpu(const BoundaryParams& params, int passes, const PixelMap& colors,
                         const Array& centers, const PixelMap& labels, const PixelMap& moved);

}  // namespace windrow::detail::segment
