#pragma once

#include <windrow/regions.hpp>

#include "gpu/recorder.hpp"
#include "regions/border_table.hpp"

namespace windrow::detail {

/// The borders between regions, in no order. Waits.
BorderTable count_borders(gpu::Recorder& recorder, const Regions& regions);

// These take a table of zeros.
void count_borders_cpu(const Regions& regions, const BorderTable& table);
void count_borders_gpu(gpu::Recorder& recorder, const Regions& regions, const BorderTable& table);

}  // namespace windrow::detail
