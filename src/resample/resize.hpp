#pragma once

#include <windrow/raster.hpp>

#include "gpu/recorder.hpp"
#include "resample/taps.hpp"

// Resizing is a pass along each axis. Samples are first widened to values: colour is multiplied by
// alpha, and integers are shifted up to 28 bits, which leaves room for overshoot. A pass sums
// values times weights exactly, in 64 bits on a GPU and in doubles on the CPU, and rounds once.
namespace windrow::detail {

inline constexpr std::int64_t max_resize_side = 1 << 24;
inline constexpr int resize_value_bits = 28;
/// Float alpha below 2 to the minus this counts as none: dividing by it would give any colour.
inline constexpr int resize_alpha_bits = 17;

/// Signed integers are resized as unsigned ones in the same order: with this bit flipped.
constexpr std::uint32_t sign_bit_of(DType dtype) {
    return dtype == DType::i8 ? 0x80 : dtype == DType::i16 ? 0x8000 : 0;
}

struct ResizePlan {
    Taps across;
    Taps down;
    /// If rows are dropped, that is done first. What lies between the passes is then never larger
    /// than both images.
    bool down_first = false;
};

/// As resize(), for a raster that it takes.
Raster resize_raster(gpu::Recorder& recorder, const Raster& source, std::int64_t width,
                     std::int64_t height, ResizeMethod method);

void resize_cpu(const Raster& source, const ResizePlan& plan, const Raster& result);
void resize_gpu(gpu::Recorder& recorder, const Raster& source, const ResizePlan& plan,
                const Raster& result);

}  // namespace windrow::detail
