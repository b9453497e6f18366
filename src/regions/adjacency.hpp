#pragma once

#include <array>
#include <cstdint>
#include <windrow/regions.hpp>

#include "gpu/recorder.hpp"
#include "regions/border_table.hpp"

namespace windrow::detail {

/// What a face between neighbours along x, y and z adds to the length of a border. With 0 for z,
/// slices do not touch.
using FaceWeights = std::array<std::uint32_t, 3>;

/// The borders between regions, in no order. Waits.
BorderTable count_borders(gpu::Recorder& recorder, const Regions& regions,
                          const FaceWeights& weights = {1, 1, 1});

// These take a table of zeros.
void count_borders_cpu(const Regions& regions, const FaceWeights& weights,
                       const BorderTable& table);
void count_borders_gpu(gpu::Recorder& recorder, const Regions& regions, const FaceWeights& weights,
                       const BorderTable& table);

}  // namespace windrow::detail
