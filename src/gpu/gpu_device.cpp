#include "gpu/gpu_device.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "core/arrays.hpp"
#include "core/utf8.hpp"
#include "gpu/abort_guard.hpp"
#include "gpu/compiling.hpp"
#include "gpu/queue.hpp"
#include "gpu/shaders.hpp"
#include "gpu/staging_buffer.hpp"
#include "gpu/testing.hpp"

namespace windrow::detail::gpu {
namespace {

// wgpu-native numbers its own features beyond the standard enumeration's named values.
const auto subgroup_feature = static_cast<WGPUFeatureName>(WGPUNativeFeature_Subgroup);
const auto bindable_staging_feature =
    static_cast<WGPUFeatureName>(WGPUNativeFeature_MappablePrimaryBuffers);

struct RaisedError {
    WGPUErrorType type = WGPUErrorType_NoError;
    std::string message;
};

// wgpu-native reports an error on the thread whose call raised it, before that call returns. So
// threads need no lock to tell their errors apart, and can compile side by side.
thread_local RaisedError raised;

void note_error(WGPUErrorType type, WGPUStringView message) {
    if (raised.type == WGPUErrorType_NoError) {
        raised = {type, from_wgpu(message)};
    }
}

/// An application's device has its own error handler, so there errors are caught in scopes. They
/// are one stack a device, hence the lock.
class ErrorScopes {
public:
    ErrorScopes(WGPUDevice device, std::recursive_mutex& mutex) : device_(device), lock_(mutex) {
        wgpuDevicePushErrorScope(device_, WGPUErrorFilter_Validation);
        wgpuDevicePushErrorScope(device_, WGPUErrorFilter_OutOfMemory);
    }
    ErrorScopes(const ErrorScopes&) = delete;
    ErrorScopes& operator=(const ErrorScopes&) = delete;
    ~ErrorScopes() {
        const WGPUPopErrorScopeCallbackInfo on_pop{
            .mode = WGPUCallbackMode_AllowSpontaneous,
            .callback = [](WGPUPopErrorScopeStatus, WGPUErrorType type, WGPUStringView message,
                           void*, void*) { note_error(type, message); },
        };
        wgpuDevicePopErrorScope(device_, on_pop);
        wgpuDevicePopErrorScope(device_, on_pop);
    }

private:
    WGPUDevice device_;
    std::unique_lock<std::recursive_mutex> lock_;
};

/// wgpu's message without its heading, which names only the C function.
std::string without_heading(std::string message) {
    const std::size_t call = message.find("In wgpu");
    const std::size_t line_end = message.find('\n', call);
    if (line_end != std::string::npos) {
        message.erase(0, message.find_first_not_of(" \n", line_end));
    }
    message.erase(message.find_last_not_of(" \n") + 1);
    return message;
}

}  // namespace

void require_text(std::string_view what, std::string_view text) {
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t length = utf8_length(text.substr(at));
        require(length > 0, what, " is not UTF-8 text: see byte ", at);
        at += length;
    }
}

DeviceInfo describe(WGPUAdapter adapter, const WGPULimits& limits,
                    const std::function<bool(WGPUFeatureName)>& has) {
    WGPUAdapterInfo about{};
    wgpuAdapterGetInfo(adapter, &about);
    DeviceInfo info;
    info.name = from_wgpu(about.device);
    info.driver = from_wgpu(about.description);
    info.kind = about.adapterType == WGPUAdapterType_DiscreteGPU     ? DeviceKind::discrete_gpu
                : about.adapterType == WGPUAdapterType_IntegratedGPU ? DeviceKind::integrated_gpu
                : about.adapterType == WGPUAdapterType_CPU           ? DeviceKind::software_gpu
                                                                     : DeviceKind::other_gpu;
    info.backend = about.backendType == WGPUBackendType_Vulkan  ? "Vulkan"
                   : about.backendType == WGPUBackendType_Metal ? "Metal"
                   : about.backendType == WGPUBackendType_D3D12 ? "Direct3D 12"
                                                                : "other";
    wgpuAdapterInfoFreeMembers(about);

    info.subgroups = has(subgroup_feature);
    info.timestamps = has(WGPUFeatureName_TimestampQuery);
    info.f16 = has(WGPUFeatureName_ShaderF16);
    // Rounded down, so that padding an array that fits never pushes it past a limit.
    const auto size_limit = [](std::uint64_t bytes) {
        return static_cast<std::int64_t>(std::min(bytes, std::uint64_t{1} << 56) & ~255ULL);
    };
    info.limits = {
        .max_buffer_bytes = size_limit(limits.maxBufferSize),
        .max_binding_bytes = size_limit(limits.maxStorageBufferBindingSize),
        .max_workgroups = limits.maxComputeWorkgroupsPerDimension,
        .max_workgroup_threads = limits.maxComputeInvocationsPerWorkgroup,
        .max_workgroup_size = {limits.maxComputeWorkgroupSizeX, limits.maxComputeWorkgroupSizeY,
                               limits.maxComputeWorkgroupSizeZ},
        .max_workgroup_memory_bytes = limits.maxComputeWorkgroupStorageSize,
        .max_arrays_per_kernel = limits.maxStorageBuffersPerShaderStage,
        .max_bind_groups = limits.maxBindGroups,
        .slice_alignment_bytes =
            std::max<std::int64_t>(word_bytes, limits.minStorageBufferOffsetAlignment),
    };
    return info;
}

GpuDevice::GpuDevice(WGPUAdapter adapter, const WGPULimits& limits, bool allow_subgroups) {
    std::vector<WGPUFeatureName> features{WGPUFeatureName_TimestampQuery, WGPUFeatureName_ShaderF16,
                                          bindable_staging_feature};
    if (allow_subgroups) {
        features.push_back(subgroup_feature);
    }
    std::erase_if(features, [&](auto feature) { return !wgpuAdapterHasFeature(adapter, feature); });

    const WGPUDeviceDescriptor descriptor{
        .label = to_wgpu("windrow"),
        .requiredFeatureCount = features.size(),
        .requiredFeatures = features.data(),
        .requiredLimits = &limits,
        .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                   .callback =
                                       [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView,
                                          void* flag,
                                          void*) { *static_cast<std::atomic<bool>*>(flag) = true; },
                                   .userdata1 = &lost},
        .uncapturedErrorCallbackInfo = {.callback = [](const WGPUDevice*, WGPUErrorType type,
                                                       WGPUStringView message, void*,
                                                       void*) { note_error(type, message); }},
    };
    std::string failure;
    const WGPURequestDeviceCallbackInfo on_device{
        .mode = WGPUCallbackMode_AllowSpontaneous,
        .callback =
            [](WGPURequestDeviceStatus, WGPUDevice device, WGPUStringView message, void* handle,
               void* text) {
                static_cast<DeviceHandle*>(handle)->reset(device);
                *static_cast<std::string*>(text) = from_wgpu(message);
            },
        .userdata1 = &device_,
        .userdata2 = &failure};
    if (!completes([&] { wgpuAdapterRequestDevice(adapter, &descriptor, on_device); })) {
        failure = "its driver failed";
    }
    if (!device_) {
        fail(ErrorCode::no_adapter, "gpu: the adapter could not be opened: ", failure);
    }
    finish_setup(adapter);
}

GpuDevice::GpuDevice(WGPUAdapter adapter, WGPUDevice device) : adopted_(true), device_(device) {
    wgpuDeviceAddRef(device);
    finish_setup(adapter);
}

GpuDevice::~GpuDevice() = default;

void GpuDevice::finish_setup(WGPUAdapter adapter) {
    queue_ = std::make_unique<Queue>(*this);
    WGPULimits limits{};
    wgpuDeviceGetLimits(handle(), &limits);
    info = describe(adapter, limits, [&](WGPUFeatureName feature) {
        return wgpuDeviceHasFeature(handle(), feature) != 0;
    });
    // Riders rest on where wgpu puts its barriers for Vulkan.
    binds_staging = !adopted_ && info.backend == "Vulkan" &&
                    wgpuDeviceHasFeature(handle(), bindable_staging_feature) != 0;
    params_alignment = std::max<std::int64_t>(16, limits.minUniformBufferOffsetAlignment);
    max_params_bytes = static_cast<std::int64_t>(limits.maxUniformBufferBindingSize);
}

void GpuDevice::require_usable() const {
    if (generation_ != process_generation()) {
        fail(ErrorCode::unsupported,
             "a GPU cannot be used in a process that was forked after it was opened: use the CPU "
             "there, or spawn the process");
    }
    if (lost) {
        fail(ErrorCode::device_lost, "the device was lost: ", info.name);
    }
}

void GpuDevice::checked(ErrorCode code, std::string_view context,
                        const std::function<void()>& calls) {
    require_usable();
    RaisedError outer = std::exchange(raised, {});
    {
        std::optional<ErrorScopes> scopes;
        if (adopted_) {
            scopes.emplace(handle(), queue_->mutex);
        }
        calls();
    }
    if (raised.type != WGPUErrorType_NoError && !adopted_) {
        // Most calls report a lost device as a plain error. This one tells the callback.
        const EncoderHandle probe(wgpuDeviceCreateCommandEncoder(handle(), nullptr));
    }
    const RaisedError error = std::exchange(raised, std::move(outer));
    require_usable();
    if (error.type == WGPUErrorType_OutOfMemory) {
        fail(ErrorCode::out_of_memory, info.name, " is out of memory: ", context);
    }
    if (error.type != WGPUErrorType_NoError) {
        fail(code, context, ": ", without_heading(error.message));
    }
}

void GpuDevice::call_driver(const std::function<void()>& call) {
    if (!completes(call)) {
        wgpuDeviceAddRef(handle());  // For good: its release would wait for it, and abort again.
        lost = true;
        require_usable();
    }
}

void GpuDevice::wait() { queue_->wait(); }

void GpuDevice::release_memory() {
    if (generation_ != process_generation()) {
        return;
    }
    release_waiting_commands();
    arrays_->trim();
    uploads_->trim();
    readbacks_->trim();
    queue_->release_buffers();
    if (!lost) {
        wait();  // wgpu frees a buffer only when it sees that the work on it is done.
    }
}

BufferHandle GpuDevice::make_buffer(std::int64_t size, WGPUBufferUsage usage) {
    BufferHandle buffer;
    // With the size already checked, the driver can only have lacked memory, whatever it says.
    checked(ErrorCode::out_of_memory, concat(size, " bytes refused"), [&] {
        const WGPUBufferDescriptor descriptor{.usage = usage,
                                              .size = static_cast<std::uint64_t>(size)};
        call_driver([&] { buffer.reset(wgpuDeviceCreateBuffer(handle(), &descriptor)); });
    });
    return buffer;
}

std::unique_ptr<GpuAllocation> GpuDevice::make_allocation(std::int64_t size) {
    auto allocation = std::make_unique<GpuAllocation>();
    allocation->size = size;
    BufferHandle buffer = make_buffer(
        size, WGPUBufferUsage_Storage | WGPUBufferUsage_Uniform | WGPUBufferUsage_Indirect |
                  WGPUBufferUsage_QueryResolve | WGPUBufferUsage_Vertex | WGPUBufferUsage_Index |
                  WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst);
    allocation->buffer = std::make_shared<Buffer>(std::move(buffer), bind_groups_stale);
    return allocation;
}

std::shared_ptr<Allocation> GpuDevice::acquire_within_limit(Pool& pool, std::int64_t bytes,
                                                            const Pool::Factory& make) {
    require_usable();
    if (bytes > info.limits.max_buffer_bytes) {
        fail(ErrorCode::limit_exceeded, "an array of ", bytes, " bytes is past max_buffer_bytes, ",
             info.limits.max_buffer_bytes, ", of ", info.name);
    }
    return acquire(pool, bytes, info.limits.max_buffer_bytes, make);
}

std::shared_ptr<Allocation> GpuDevice::allocate(std::int64_t bytes) {
    auto allocation = acquire_within_limit(
        *arrays_, bytes, [&](std::int64_t size) { return make_allocation(size); });
    static_cast<GpuAllocation&>(*allocation).failure = nullptr;
    return allocation;
}

std::shared_ptr<StagingBuffer> GpuDevice::allocate_staging(std::int64_t bytes, WGPUMapMode mode) {
    const bool upload = mode == WGPUMapMode_Write;
    const WGPUBufferUsage usage = (upload ? WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc
                                          : WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst) |
                                  (binds_staging ? WGPUBufferUsage_Storage : WGPUBufferUsage_None);
    return std::static_pointer_cast<StagingBuffer>(
        acquire_within_limit(upload ? *uploads_ : *readbacks_, bytes, [&](std::int64_t size) {
            return std::make_unique<StagingBuffer>(
                std::make_shared<Buffer>(make_buffer(size, usage), bind_groups_stale), mode);
        }));
}

GpuDevice& gpu_of(const Device& device, std::string_view operation) {
    require(device.is_gpu(), operation,
            ": this needs a WebGPU device, from Device::gpu(), but got the CPU");
    return static_cast<GpuDevice&>(*Access::state(device));
}

const DeviceLimits& limits(const Device& device) { return Access::state(device)->info.limits; }

void require_fits_binding(std::string_view operation, const Device& device, std::int64_t bytes) {
    const DeviceInfo& info = Access::state(device)->info;
    if (bytes > info.limits.max_binding_bytes) {
        fail(ErrorCode::limit_exceeded, operation, ": needs ", bytes,
             " bytes in one binding, but max_binding_bytes is ", info.limits.max_binding_bytes,
             " on ", info.name);
    }
}

void inject_allocation_failure(const Device& device, std::int64_t skip) {
    Access::state(device)->allocation_failure.arm(skip);
}

void inject_device_loss(const Device& device, std::int64_t skip, Loss how) {
    gpu_of(device).queue().injected_destruction.arm(how == Loss::destroyed ? skip : -1);
    gpu_of(device).queue().injected_loss_report.arm(how == Loss::reported ? skip : -1);
}

void start_profile(const Device& device) { gpu_of(device).queue().start_profile(); }

std::vector<Timing> stop_profile(const Device& device) {
    return gpu_of(device).queue().stop_profile();
}

}  // namespace windrow::detail::gpu
