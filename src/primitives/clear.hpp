#pragma once

#include <windrow/array.hpp>

#include "gpu/recorder.hpp"

namespace windrow::detail {

/// Zeroes an array of 32-bit elements that fits one binding. This is a kernel, because WebGPU's own
/// clear ends the pass and takes twice as long.
void clear_words_gpu(gpu::Recorder& recorder, const Array& words);

}  // namespace windrow::detail
