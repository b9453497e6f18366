#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace windrow {

namespace detail {
class DeviceState;
struct Access;
}  // namespace detail

enum class DeviceKind {
    cpu,  ///< Windrow's SIMD code on the host.
    discrete_gpu,
    integrated_gpu,
    software_gpu,  ///< WebGPU emulated on the host: for testing shaders, and slow.
    other_gpu,
};

/// What a WebGPU device allows. All zero on the CPU.
struct DeviceLimits {
    std::int64_t max_buffer_bytes = 0;   ///< Of one array.
    std::int64_t max_binding_bytes = 0;  ///< Of one array or slice, as a kernel sees it.
    std::int64_t max_workgroups = 0;     ///< Along each axis of a dispatch.
    std::int64_t max_workgroup_threads = 0;
    std::array<std::int64_t, 3> max_workgroup_size{};
    std::int64_t max_workgroup_memory_bytes = 0;
    std::int64_t max_arrays_per_kernel = 0;
    std::int64_t max_bind_groups = 0;
    std::int64_t slice_alignment_bytes = 0;  ///< Slices that start elsewhere are bound by a copy.
};

struct DeviceInfo {
    std::string name;
    DeviceKind kind = DeviceKind::cpu;
    std::string backend;  ///< "Vulkan", "Metal", "Direct3D 12", or the CPU's instruction set.
    std::string driver;
    std::string reason;  ///< Why Device::best() picked this device.
    int threads = 0;     ///< Of a CPU device.
    bool subgroups = false;
    bool timestamps = false;  ///< Whether batches can be timed.
    bool f16 = false;         ///< Whether kernels may `enable f16;`.
    DeviceLimits limits;
};

struct DeviceCounters {
    std::int64_t live_bytes = 0;    ///< Held by arrays, images and staging that are in use.
    std::int64_t pooled_bytes = 0;  ///< Idle, and kept for reuse.
    std::int64_t allocations = 0;   ///< Requests that the pool could not serve.
    std::int64_t submits = 0;
    std::int64_t compiles = 0;
};

enum class PowerPreference { high_performance, low_power };

struct GpuOptions {
    PowerPreference power = PowerPreference::high_performance;
    std::string adapter;  ///< If set, the adapter's name must contain this, in any letter case.
};

struct CpuOptions {
    int threads = 0;  ///< At most this many; 0 means all cores.
};

/// A cheap shared handle to a CPU or GPU. Each is set up once, on first use, and is safe to use
/// from any thread.
class Device {
public:
    /// A hardware GPU if there is one, and the CPU otherwise. Never a software adapter.
    static Device best();
    static Device cpu(const CpuOptions& options = {});
    /// The best WebGPU adapter, a software one if there is no other. After a device is lost, the
    /// next call opens a new one.
    static Device gpu(const GpuOptions& options = {});

    [[nodiscard]] DeviceInfo info() const;
    [[nodiscard]] bool is_gpu() const;
    /// Whether the device has stopped working. Its operations then throw ErrorCode::device_lost.
    [[nodiscard]] bool lost() const;
    [[nodiscard]] DeviceCounters counters() const;

    /// Waits for all submitted work.
    void wait() const;
    /// Gives the pool's idle memory back to the system.
    void release_memory() const;

    friend bool operator==(const Device& a, const Device& b) { return a.state_ == b.state_; }

private:
    friend struct detail::Access;
    explicit Device(std::shared_ptr<detail::DeviceState> state) : state_(std::move(state)) {}

    std::shared_ptr<detail::DeviceState> state_;
    const char* reason_ = "";
};

/// Every WebGPU adapter, best first, without opening any.
std::vector<DeviceInfo> adapters();

}  // namespace windrow
