#pragma once

#include <windrow/primitives.hpp>

#include "gpu/recorder.hpp"

namespace windrow::detail {

// These take at least one element of capacity, of u32, i32 or f32.
Scan scan_cpu(const Array& values, const ScanOptions& options);

/// For tests, `stall` makes tiles withhold their sums, as
/// if the GPU had stopped running them; the values must then fit one binding.
Scan scan_gpu(gpu::Recorder& recorder, const Array& values, const ScanOptions& options = {},
              bool stall = false);

}  // namespace windrow::detail
