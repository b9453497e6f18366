#pragma once

#include <cstdint>

#include "segment/band_map.hpp"

// The moves of boundaries.hpp, along three axes.
namespace windrow::detail::segment {

/// In a pass, each pixel weighs one rival: the first other label across its six faces, in raster
/// order but for deferred axes. It moves if that costs less, and if those across its faces that
/// have its own label are connected without it, by way of those across its twelve edges. The eight
/// places of a block of 2x2x2 take turns, so no two pixels that move together see each other.
struct BandBoundaryParams {
    PerAxis size;
    PerAxis scale;  ///< How many times each axis has doubled since the centres were placed.
    std::array<std::int32_t, 4> gain;
    std::array<std::int32_t, 4> reach;
    PerAxis face_costs;  ///< Of a differing neighbour along each axis.
    PerAxis edge_costs;  ///< Of one that is diagonal in the plane of the other two axes.
    std::array<std::uint32_t, 2> threads;
    std::array<std::uint32_t, 2> bound;
    std::uint32_t most_distance;
    std::uint32_t reversed;  ///< Whether rivals are sought in the opposite order.
    std::array<std::uint32_t, 2> padding;
    PerAxis deferred;  ///< 1 for each axis along which rivals are sought last.
    PerAxis phase;     ///< The place in the block whose turn it is.
};

void move_boundaries(gpu::Recorder& recorder, BandBoundaryParams params, const BandMap& map,
                     const BandCenters& centers, const Array& labels);

/// The rows of one phase, in which both places along x take their turns.
void move_boundaries_cpu(const BandBoundaryParams& params, const BandMap& map,
                         const BandCenters& centers, const Array& labels);

}  // namespace windrow::detail::segment
