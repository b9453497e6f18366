#pragma once

#include <cstdint>
#include <windrow/array.hpp>

#include "gpu/recorder.hpp"

namespace windrow::detail {

/// A checked compaction, with at least one flag and one entry of output.
struct Compaction {
    Array flags;    ///< Carries the inputs' count.
    Array values;   ///< None to write positions.
    Array offsets;  ///< None to pack the entries.
    Array output;
    std::int64_t entry_bytes = 4;
};

// These return the output's count, as one u32.
Array compact_cpu(const Compaction& job);
Array compact_gpu(gpu::Recorder& recorder, const Compaction& job);

}  // namespace windrow::detail
