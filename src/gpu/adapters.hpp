#pragma once

#include <windrow/device.hpp>

namespace windrow::detail::gpu {

/// Null if Device::gpu() would pick a hardware adapter, and otherwise the reason, for users.
const char* why_no_hardware(const GpuOptions& options);

/// Throws as Device::gpu() does if no adapter fits, but opens none.
void require_adapter(const GpuOptions& options);

/// Whether Device::gpu() would return at once. Loads no driver.
bool is_open(const GpuOptions& options);

}  // namespace windrow::detail::gpu
