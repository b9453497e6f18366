#pragma once

#include <windrow/primitives.hpp>

#include "gpu/recorder.hpp"

namespace windrow::detail {

// These take at least one key of capacity. The values may be no array.
Sorted sort_cpu(const Sorted& input, int key_bits);
Sorted sort_gpu(gpu::Recorder& recorder, const Sorted& input, int key_bits);

/// New arrays of the same types and count.
Sorted empty_like(const Sorted& input);

}  // namespace windrow::detail
