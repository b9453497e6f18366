#pragma once

#include <windrow/components.hpp>
#include <windrow/raster.hpp>

#include "gpu/recorder.hpp"

// Connected components of a volume, by union-find over the runs of its rows. Runs are numbered in
// raster order and the least becomes the root, so no order of work changes the result.
namespace windrow::detail::segment {

/// Two bits for each voxel, in words of a row: whether it is not 0, and whether a run starts there.
inline constexpr std::int64_t voxels_per_word = 32;
/// In a root's parent, with its label.
inline constexpr std::uint32_t numbered_root = 1U << 31;

/// `most_steps` is the most axes along which neighbours may differ: 1, 2 or 3.
Components volume_components_cpu(const Array& values, const Extent& extent, int most_steps);
Components volume_components_gpu(gpu::Recorder& recorder, const Array& values, const Extent& extent,
                                 int most_steps);

}  // namespace windrow::detail::segment
