#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/arithmetic.hpp"
#include "network/network.hpp"

// The shapes in which the convolutions' kernels share out their work.
namespace windrow::detail::network {

/// Of four channels.
constexpr std::int64_t element_bytes(Precision precision) {
    return precision == Precision::f16 ? 8 : 16;
}

/// winograd.wgsl says what the numbers are.
struct WinogradShape {
    std::int64_t run = 0;
    std::int64_t planes = 0;
    std::int64_t across = 0;
    std::int64_t strips = 0;
    std::int64_t groups = 0;
    std::int64_t depth = 0;
    double cost = 1;  ///< The time for a plane, relative to the other shapes in its list.

    [[nodiscard]] std::int64_t threads() const { return 6 * across * strips * groups; }
    [[nodiscard]] std::int64_t block_planes() const { return planes * groups; }
    /// The rows that a thread's weights for one plane of the source take.
    [[nodiscard]] std::int64_t weight_rows() const { return ceil_div(12 * planes, run); }
    [[nodiscard]] std::int64_t staged_rows() const {
        return std::max(((across + 1) * strips) + (groups * weight_rows()),
                        ceil_div(threads() / 6, depth));
    }
    [[nodiscard]] bool fits(const DeviceLimits& limits, Precision precision) const;
};

/// The most that a thread of direct.wgsl takes on.
struct DirectShape {
    std::int64_t rows = 0;
    std::int64_t planes = 0;
    std::int64_t unrolled_taps = 0;
};

struct Tuning {
    std::vector<WinogradShape> winograd;  ///< A layer takes the one that costs it least.
    DirectShape direct;
};

enum class DeviceClass {
    large_registers,  ///< NVIDIA's GPUs, which give a thread up to 255 registers.
    any_gpu,          ///< Within WebGPU's default limits, and with fewer sums to a thread.
    software,         ///< Short shaders, because compiling is what takes the time there.
};

Tuning tuning_for(DeviceClass kind, Precision precision);
/// That of the device's class, without the shapes that are past its limits.
Tuning tuning_for(const Device& device, Precision precision);

}  // namespace windrow::detail::network
