#pragma once

#include <windrow/raster.hpp>

#include "gpu/recorder.hpp"

// A pixel's cost is a level and a number of steps, as watershed() defines them. The CPU finds them
// in rising order, and a GPU by relaxing tiles until nothing changes. Least costs are unique, so
// both find the same.
namespace windrow::detail {

Array watershed_cpu(const Raster& heights, const Array& seeds);

/// Gives none if relaxing takes too long, as in a maze, where its time would be quadratic.
Array watershed_gpu(gpu::Recorder& recorder, const Raster& heights, const Array& seeds);

}  // namespace windrow::detail
