#pragma once

#include <array>
#include <vector>

#include "filters/words.hpp"

// A filter along rows, then along columns, then across slices. Edges repeat. Sums are weighted, and
// of keys the greatest is taken.
namespace windrow::detail {

struct Taps {
    std::int64_t reach = 0;  ///< To each side.
    /// For sums, 2 * reach + 1 of them, symmetric: fractions of 2^32, or the bits of floats. Each
    /// fixed product is rounded down, so the order of a sum does not matter.
    std::vector<std::uint32_t> weights;
};

/// Along depth, height and width.
using AxisTaps = std::array<Taps, 3>;

Raster separable_cpu(const CodedRaster& source, const AxisTaps& taps);
Raster separable_gpu(gpu::Recorder& recorder, const CodedRaster& source, const AxisTaps& taps);

/// greatest[i] = max(a[i], b[i]). `greatest` may be `a`, also where `b` lies later in it.
void take_greater(const std::uint32_t* a, const std::uint32_t* b, std::int64_t count,
                  std::uint32_t* greatest);

}  // namespace windrow::detail
