#include "gpu/adapters.hpp"

#include <algorithm>
#include <cctype>

#include "gpu/gpu_device.hpp"
#include "gpu/testing.hpp"

namespace windrow {
namespace detail::gpu {
namespace {

constexpr const char* forked_reason =
    "this process was forked after its parent loaded the GPU driver, so only the CPU works here; "
    "spawn the process to use a GPU";

FirstUser drivers;

struct Adapter {
    AdapterHandle handle;
    WGPULimits limits{};
    DeviceInfo info;
    std::shared_ptr<GpuDevice> device;
};

int rank(DeviceKind kind, PowerPreference power) {
    const DeviceKind preferred =
        power == PowerPreference::low_power ? DeviceKind::integrated_gpu : DeviceKind::discrete_gpu;
    if (kind == preferred) {
        return 0;
    }
    return kind == DeviceKind::software_gpu ? 3 : kind == DeviceKind::other_gpu ? 2 : 1;
}

bool name_contains(const std::string& name, const std::string& part) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    return part.empty() || !std::ranges::search(name, part, {}, lower, lower).empty();
}

/// Lock `mutex` to use it.
class Registry {
public:
    std::mutex mutex;

    [[nodiscard]] bool loaded() const { return instance_ != nullptr; }

    std::vector<Adapter>& adapters() {
        if (!loaded() && drivers.claim()) {
            load();
        }
        return adapters_;
    }

    Adapter* find(const GpuOptions& options) {
        Adapter* best = nullptr;
        for (Adapter& adapter : adapters()) {
            if (name_contains(adapter.info.name, options.adapter) &&
                (best == nullptr ||
                 rank(adapter.info.kind, options.power) < rank(best->info.kind, options.power))) {
                best = &adapter;
            }
        }
        return best;
    }

    Adapter& require_adapter(const GpuOptions& options) {
        if (Adapter* adapter = find(options)) {
            return *adapter;
        }
        if (!drivers.claim()) {
            fail(ErrorCode::unsupported, "gpu: ", forked_reason);
        }
        if (adapters_.empty()) {
            fail(
                ErrorCode::no_adapter,
                "gpu: no WebGPU adapter was found; install your GPU's Vulkan driver (on a headless "
                "NVIDIA machine, also libegl1 and libglvnd0)");
        }
        std::string names;
        for (const Adapter& adapter : adapters_) {
            names += (names.empty() ? "" : ", ") + adapter.info.name;
        }
        fail(ErrorCode::no_adapter, "gpu: no adapter's name contains \"", options.adapter,
             "\"; there is: ", names);
    }

private:
    void load() {
        // The back ends are named because wgpu would otherwise offer OpenGL, which lacks too much.
        const WGPUInstanceBackend backends =
            WGPUInstanceBackend_Vulkan | WGPUInstanceBackend_Metal | WGPUInstanceBackend_DX12;
        const WGPUInstanceExtras extras{
            .chain = {.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
            .backends = backends,
        };
        const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
        instance_.reset(wgpuCreateInstance(&descriptor));

        std::vector<WGPUAdapter> handles(
            wgpuInstanceEnumerateAdapters(instance_.get(), nullptr, nullptr));
        if (!handles.empty()) {
            wgpuInstanceEnumerateAdapters(instance_.get(), nullptr, handles.data());
        }
        for (WGPUAdapter handle : handles) {
            Adapter& adapter = adapters_.emplace_back(AdapterHandle(handle));
            wgpuAdapterGetLimits(handle, &adapter.limits);
            adapter.info = describe(handle, adapter.limits, [&](WGPUFeatureName feature) {
                return wgpuAdapterHasFeature(handle, feature) != 0;
            });
        }
        std::ranges::stable_sort(adapters_, {}, [](const Adapter& adapter) {
            return rank(adapter.info.kind, PowerPreference::high_performance);
        });
    }

    InstanceHandle instance_;
    std::vector<Adapter> adapters_;
};

}  // namespace

const char* why_no_hardware(const GpuOptions& options) {
    auto& registry = process_wide<Registry>();
    const std::scoped_lock lock(registry.mutex);
    const Adapter* adapter = registry.find(options);
    if (adapter != nullptr) {
        return adapter->info.kind == DeviceKind::software_gpu
                   ? "the only WebGPU adapter is a software one, which is slower than the CPU"
                   : nullptr;
    }
    if (!drivers.claim()) {
        return forked_reason;
    }
    return registry.adapters().empty() ? "no WebGPU adapter was found"
                                       : "no WebGPU adapter has that name";
}

void require_adapter(const GpuOptions& options) {
    auto& registry = process_wide<Registry>();
    const std::scoped_lock lock(registry.mutex);
    registry.require_adapter(options);
}

bool is_open(const GpuOptions& options) {
    auto& registry = process_wide<Registry>();
    const std::scoped_lock lock(registry.mutex);
    const Adapter* adapter = registry.loaded() ? registry.find(options) : nullptr;
    return adapter != nullptr && adapter->device && !adapter->device->lost;
}

Device open_private_device(const Restrictions& restrictions) {
    auto& registry = process_wide<Registry>();
    const std::scoped_lock lock(registry.mutex);
    const Adapter& adapter = registry.require_adapter({});
    WGPULimits limits = adapter.limits;
    if (restrictions.max_binding_bytes > 0) {
        limits.maxStorageBufferBindingSize = restrictions.max_binding_bytes;
    }
    if (restrictions.max_workgroups > 0) {
        limits.maxComputeWorkgroupsPerDimension = restrictions.max_workgroups;
    }
    return Access::device(
        std::make_shared<GpuDevice>(adapter.handle.get(), limits, restrictions.subgroups));
}

}  // namespace detail::gpu

Device Device::gpu(const GpuOptions& options) {
    auto& registry = detail::process_wide<detail::gpu::Registry>();
    const std::scoped_lock lock(registry.mutex);
    auto& adapter = registry.require_adapter(options);
    if (!adapter.device || adapter.device->lost) {
        adapter.device =
            std::make_shared<detail::gpu::GpuDevice>(adapter.handle.get(), adapter.limits, true);
    }
    return Device(adapter.device);
}

std::vector<DeviceInfo> adapters() {
    auto& registry = detail::process_wide<detail::gpu::Registry>();
    const std::scoped_lock lock(registry.mutex);
    std::vector<DeviceInfo> infos;
    for (const auto& adapter : registry.adapters()) {
        infos.push_back(adapter.info);
    }
    return infos;
}

}  // namespace windrow
