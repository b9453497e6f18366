#pragma once

#include <cstdint>
#include <vector>
#include <windrow/batch.hpp>
#include <windrow/device.hpp>

// Ways for tests and benchmarks to reach states that a healthy device does not show.
namespace windrow::detail::gpu {

/// Zero leaves a limit as the adapter has it.
struct Restrictions {
    std::int64_t max_binding_bytes = 0;
    std::int64_t max_workgroups = 0;
    bool subgroups = true;
};

/// A device on the best adapter that nobody else shares, with its own pools and pipelines.
Device open_private_device(const Restrictions& restrictions = {});

/// After `skip` more requests for memory, pooled or not, one fails. Works on a CPU device too.
/// A negative `skip` disarms it.
void inject_allocation_failure(const Device& device, std::int64_t skip);

enum class Loss {
    destroyed,  ///< The WebGPU device is destroyed, and Windrow has to notice.
    reported,   ///< Only the flag is set, so a test can clear it and keep its compiled kernels.
};
/// After `skip` more submits, the device is lost.
void inject_device_loss(const Device& device, std::int64_t skip, Loss how = Loss::destroyed);

/// Until stop_profile(), times every command on the device, which makes each submit wait.
void start_profile(const Device& device);
/// A built-in command's label is "file:entry point" unless it was given one.
std::vector<Timing> stop_profile(const Device& device);

}  // namespace windrow::detail::gpu
