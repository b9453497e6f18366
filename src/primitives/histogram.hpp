#pragma once

#include <cstdint>
#include <vector>
#include <windrow/array.hpp>

#include "gpu/recorder.hpp"

namespace windrow::detail {

/// Bins in terms of ordered_key(), so that every device puts a value in the same one.
struct Binning {
    std::int64_t bins = 0;
    /// The least key of each bin that a value can reach. None if integer i goes to bin i.
    std::vector<std::uint32_t> edges;
    std::uint32_t greatest_key = 0;
    /// (value - origin) * scale is a guess at the bin, which the edges then confirm.
    float origin = 0;
    float scale = 1;
};

// These take at least one element of capacity.
Array histogram_cpu(const Array& values, const Binning& binning);
Array histogram_gpu(gpu::Recorder& recorder, const Array& values, const Binning& binning);

}  // namespace windrow::detail
