#pragma once

#include <cstdint>
#include <limits>
#include <windrow/primitives.hpp>

#include "gpu/recorder.hpp"

namespace windrow::detail {

/// What no elements reduce to.
template <class T>
constexpr T identity_of(Reduction reduction) {
    using Limits = std::numeric_limits<T>;
    if (reduction == Reduction::sum) {
        return 0;
    }
    if constexpr (Limits::has_infinity) {
        return reduction == Reduction::min ? Limits::infinity() : -Limits::infinity();
    }
    return reduction == Reduction::min ? Limits::max() : Limits::min();
}

// These take at least one element of capacity, of u32, i32 or f32.
Array reduce_cpu(const Array& values, Reduction reduction);
Array reduce_gpu(gpu::Recorder& recorder, const Array& values, Reduction reduction);

/// Adds commands that reduce each tile of `rows` vec4s a thread to one element of the result.
Array reduce_tiles(gpu::Recorder& recorder, const Array& values, Reduction reduction,
                   std::int64_t rows);

/// Sums on the caller's thread.
std::uint32_t sum_of(const std::uint32_t* values, std::int64_t size);
double sum_of(const float* values, std::int64_t size);

/// On the CPU, floats are summed in runs of this many, and the runs in doubles. That bounds the
/// error whatever the array's length.
inline constexpr std::int64_t float_run = 1024;
template <class T>
using RunningSum = std::conditional_t<std::is_same_v<T, float>, double, T>;

}  // namespace windrow::detail
