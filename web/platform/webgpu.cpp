// The part of webgpu.h and wgpu.h that src/gpu calls, on the page's device.
//
// src/gpu expects an error before the call that raised it returns. A browser tells later, so the
// calls whose errors are acted on wait for its verdict: those that make buffers, shaders and
// pipelines. Other errors are faults of ours, and are thrown at the next wait.

#include "platform/webgpu.hpp"

#include <memory>
#include <span>
#include <utility>

#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "gpu/handles.hpp"

namespace page = windrow::web::page_gpu;
using namespace windrow::web;
using windrow::detail::gpu::from_wgpu;
using windrow::detail::gpu::to_wgpu;

namespace {

struct Object {
    page::Handle handle = page::new_handle();
};

}  // namespace

// There is one of each of these, which is never released.
struct WGPUInstanceImpl {};
struct WGPUAdapterImpl {};
struct WGPUQueueImpl {};
struct WGPUDeviceImpl {
    WGPUUncapturedErrorCallbackInfo on_error;
};

struct WGPUBindGroupImpl : Object {};
struct WGPUBindGroupLayoutImpl : Object {};
struct WGPUCommandBufferImpl : Object {};
struct WGPUCommandEncoderImpl : Object {};
struct WGPUComputePassEncoderImpl : Object {};
struct WGPUComputePipelineImpl : Object {};
struct WGPUPipelineLayoutImpl : Object {};
struct WGPUShaderModuleImpl : Object {};

struct WGPUBufferImpl : Object {
    std::uint64_t size = 0;
    WGPUBufferUsage usage = WGPUBufferUsage_None;
    int references = 1;
    /// Stands for the mapped range, which WebAssembly cannot address.
    std::unique_ptr<std::byte[]> mapped;
    val fetched;  ///< What was read, until its range is asked for.
};

struct WGPUTextureImpl : Object {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
};

namespace {

WGPUInstanceImpl the_instance;
WGPUAdapterImpl the_adapter;
WGPUDeviceImpl the_device;
WGPUQueueImpl the_queue;
WGPUSubmissionIndex submits = 0;

val reference(const Object* object) { return page::reference(object->handle); }

template <class Made>
Made* make(page::Handle maker, const char* method, std::initializer_list<Js> arguments) {
    auto* const made = new Made;
    page::send({maker, method, arguments, made->handle});
    return made;
}

/// Waits, and reports an error as wgpu-native would.
template <class Made>
Made* make_checked(const char* method, const val& descriptor) {
    auto* const made = new Made;
    const val error =
        page::ask_and_wait({page::device, method, {descriptor}, made->handle})["error"];
    if (!error.isNull()) {
        WGPUDevice device = &the_device;
        const WGPUUncapturedErrorCallbackInfo& report = device->on_error;
        report.callback(
            &device,
            error["outOfMemory"].isTrue() ? WGPUErrorType_OutOfMemory : WGPUErrorType_Validation,
            to_wgpu(error["message"].as<std::string>()), report.userdata1, report.userdata2);
    }
    return made;
}

template <class Made>
void release(Made* made) {
    page::send({made->handle, "release"});
    delete made;
}

bool has_feature(WGPUFeatureName feature) {
    const auto has = [](const char* name) {
        return page::description()["features"].call<bool>("includes", val(name));
    };
    return (feature == WGPUFeatureName_ShaderF16 && has("shader-f16")) ||
           (feature == static_cast<WGPUFeatureName>(WGPUNativeFeature_Subgroup) &&
            has("subgroups"));
}

WGPUStatus get_limits(WGPULimits& limits) {
    const val all = page::description()["limits"];
    const auto read = [&]<class T>(const char* name, T& limit) {
        limit = static_cast<T>(all[name].as<double>());
    };
    read("maxBindGroups", limits.maxBindGroups);
    read("maxBufferSize", limits.maxBufferSize);
    read("maxComputeInvocationsPerWorkgroup", limits.maxComputeInvocationsPerWorkgroup);
    read("maxComputeWorkgroupSizeX", limits.maxComputeWorkgroupSizeX);
    read("maxComputeWorkgroupSizeY", limits.maxComputeWorkgroupSizeY);
    read("maxComputeWorkgroupSizeZ", limits.maxComputeWorkgroupSizeZ);
    read("maxComputeWorkgroupStorageSize", limits.maxComputeWorkgroupStorageSize);
    read("maxComputeWorkgroupsPerDimension", limits.maxComputeWorkgroupsPerDimension);
    read("maxStorageBufferBindingSize", limits.maxStorageBufferBindingSize);
    read("maxStorageBuffersPerShaderStage", limits.maxStorageBuffersPerShaderStage);
    read("maxUniformBufferBindingSize", limits.maxUniformBufferBindingSize);
    read("minStorageBufferOffsetAlignment", limits.minStorageBufferOffsetAlignment);
    read("minUniformBufferOffsetAlignment", limits.minUniformBufferOffsetAlignment);
    return WGPUStatus_Success;
}

val layout_entry(const WGPUBindGroupLayoutEntry& entry) {
    const char* const type = entry.buffer.type == WGPUBufferBindingType_Uniform ? "uniform"
                             : entry.buffer.type == WGPUBufferBindingType_Storage
                                 ? "storage"
                                 : "read-only-storage";
    const val buffer =
        object({{"type", type}, {"hasDynamicOffset", entry.buffer.hasDynamicOffset != 0}});
    return object(
        {{"binding", entry.binding}, {"visibility", entry.visibility}, {"buffer", buffer}});
}

val group_entry(const WGPUBindGroupEntry& entry) {
    const val range = object(
        {{"buffer", reference(entry.buffer)}, {"offset", entry.offset}, {"size", entry.size}});
    return object({{"binding", entry.binding}, {"resource", range}});
}

[[noreturn]] void not_in_the_browser() {
    windrow::detail::fail(windrow::ErrorCode::internal, "the browser's module lacks a WebGPU call");
}

}  // namespace

namespace windrow::web {

Image image_of_texture(const Device& device, page::Handle texture, std::uint32_t width,
                       std::uint32_t height) {
    WGPUTextureImpl borrowed{{texture}, width, height};
    return webgpu::to_image(device, &borrowed);
}

Array array_of_buffer(const Device& device, const PageBuffer& buffer, DType dtype,
                      const Shape& shape) {
    const detail::gpu::BufferHandle shared(
        new WGPUBufferImpl{{buffer.handle}, buffer.size, buffer.usage});
    return webgpu::adopt_buffer(device, shared.get(), dtype, shape);
}

page::Handle handle_of(WGPUBuffer buffer) { return buffer->handle; }

}  // namespace windrow::web

// The adapter and the device. The page has opened them already.

WGPUInstance wgpuCreateInstance(const WGPUInstanceDescriptor*) { return &the_instance; }

std::size_t wgpuInstanceEnumerateAdapters(WGPUInstance, const WGPUInstanceEnumerateAdapterOptions*,
                                          WGPUAdapter* adapters) {
    if (page::description().isNull()) {
        return 0;
    }
    if (adapters != nullptr) {
        *adapters = &the_adapter;
    }
    return 1;
}

WGPUStatus wgpuAdapterGetInfo(WGPUAdapter, WGPUAdapterInfo* info) {
    static const auto name = page::description()["name"].as<std::string>();
    info->device = to_wgpu(name);
    info->backendType = WGPUBackendType_WebGPU;
    info->adapterType =
        page::description()["software"].isTrue() ? WGPUAdapterType_CPU : WGPUAdapterType_Unknown;
    return WGPUStatus_Success;
}

WGPUFuture wgpuAdapterRequestDevice(WGPUAdapter, const WGPUDeviceDescriptor* descriptor,
                                    WGPURequestDeviceCallbackInfo done) {
    the_device.on_error = descriptor->uncapturedErrorCallbackInfo;
    page::on_loss([lost = descriptor->deviceLostCallbackInfo] {
        lost.callback(nullptr, WGPUDeviceLostReason_Unknown, {}, lost.userdata1, lost.userdata2);
    });
    done.callback(WGPURequestDeviceStatus_Success, &the_device, {}, done.userdata1, done.userdata2);
    return {};
}

WGPUStatus wgpuAdapterGetLimits(WGPUAdapter, WGPULimits* limits) { return get_limits(*limits); }
WGPUStatus wgpuDeviceGetLimits(WGPUDevice, WGPULimits* limits) { return get_limits(*limits); }
WGPUBool wgpuAdapterHasFeature(WGPUAdapter, WGPUFeatureName name) { return has_feature(name); }
WGPUBool wgpuDeviceHasFeature(WGPUDevice, WGPUFeatureName name) { return has_feature(name); }
WGPUQueue wgpuDeviceGetQueue(WGPUDevice) { return &the_queue; }

void wgpuAdapterInfoFreeMembers(WGPUAdapterInfo) {}
void wgpuAdapterRelease(WGPUAdapter) {}
void wgpuDeviceAddRef(WGPUDevice) {}
void wgpuDeviceRelease(WGPUDevice) {}
void wgpuInstanceRelease(WGPUInstance) {}
void wgpuQueueRelease(WGPUQueue) {}

// Pipelines and what they bind.

WGPUShaderModule wgpuDeviceCreateShaderModule(WGPUDevice,
                                              const WGPUShaderModuleDescriptor* descriptor) {
    windrow::detail::poll_interrupt();  // Compiling can be most of a first call.
    const auto& source = *reinterpret_cast<const WGPUShaderSourceWGSL*>(descriptor->nextInChain);
    return make_checked<WGPUShaderModuleImpl>("createShaderModule",
                                              object({{"code", from_wgpu(source.code)}}));
}

WGPUBindGroupLayout wgpuDeviceCreateBindGroupLayout(
    WGPUDevice, const WGPUBindGroupLayoutDescriptor* descriptor) {
    const val entries = list(std::span(descriptor->entries, descriptor->entryCount), layout_entry);
    return make<WGPUBindGroupLayoutImpl>(page::device, "createBindGroupLayout",
                                         {object({{"entries", entries}})});
}

WGPUPipelineLayout wgpuDeviceCreatePipelineLayout(WGPUDevice,
                                                  const WGPUPipelineLayoutDescriptor* descriptor) {
    const val groups =
        list(std::span(descriptor->bindGroupLayouts, descriptor->bindGroupLayoutCount), reference);
    return make<WGPUPipelineLayoutImpl>(page::device, "createPipelineLayout",
                                        {object({{"bindGroupLayouts", groups}})});
}

WGPUComputePipeline wgpuDeviceCreateComputePipeline(
    WGPUDevice, const WGPUComputePipelineDescriptor* descriptor) {
    const WGPUProgrammableStageDescriptor& stage = descriptor->compute;
    val constants = val::object();
    for (const WGPUConstantEntry& constant : std::span(stage.constants, stage.constantCount)) {
        constants.set(from_wgpu(constant.key), constant.value);
    }
    const val compute = object({{"module", reference(stage.module)},
                                {"entryPoint", from_wgpu(stage.entryPoint)},
                                {"constants", constants}});
    return make_checked<WGPUComputePipelineImpl>("createComputePipelineAsync",
                                                 object({{"label", from_wgpu(descriptor->label)},
                                                         {"layout", reference(descriptor->layout)},
                                                         {"compute", compute}}));
}

WGPUBindGroup wgpuDeviceCreateBindGroup(WGPUDevice, const WGPUBindGroupDescriptor* descriptor) {
    const val entries = list(std::span(descriptor->entries, descriptor->entryCount), group_entry);
    return make<WGPUBindGroupImpl>(
        page::device, "createBindGroup",
        {object({{"layout", reference(descriptor->layout)}, {"entries", entries}})});
}

void wgpuBindGroupLayoutRelease(WGPUBindGroupLayout layout) { release(layout); }
void wgpuBindGroupRelease(WGPUBindGroup group) { release(group); }
void wgpuComputePipelineRelease(WGPUComputePipeline pipeline) { release(pipeline); }
void wgpuPipelineLayoutRelease(WGPUPipelineLayout layout) { release(layout); }
void wgpuShaderModuleRelease(WGPUShaderModule shader) { release(shader); }

// Buffers. One for writing is never mapped on the page: the queue writes it as it is unmapped here.
// One for reading is mapped there only while its bytes are copied.

WGPUBuffer wgpuDeviceCreateBuffer(WGPUDevice, const WGPUBufferDescriptor* descriptor) {
    const WGPUBufferUsage usage = (descriptor->usage & WGPUBufferUsage_MapWrite) != 0
                                      ? WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst
                                      : descriptor->usage;
    auto* const buffer = make_checked<WGPUBufferImpl>(
        "createBuffer", object({{"size", descriptor->size}, {"usage", usage}}));
    buffer->size = descriptor->size;
    buffer->usage = descriptor->usage;
    return buffer;
}

WGPUFuture wgpuBufferMapAsync(WGPUBuffer buffer, WGPUMapMode mode, std::size_t, std::size_t,
                              WGPUBufferMapCallbackInfo done) {
    if (mode == WGPUMapMode_Write) {
        done.callback(WGPUMapAsyncStatus_Success, {}, done.userdata1, done.userdata2);
        return {};
    }
    wgpuBufferAddRef(buffer);
    page::ask({buffer->handle, "read"}, [buffer, done](const val& reply) {
        buffer->fetched = reply["bytes"];
        wgpuBufferRelease(buffer);
        done.callback(
            reply["error"].isNull() ? WGPUMapAsyncStatus_Success : WGPUMapAsyncStatus_Error, {},
            done.userdata1, done.userdata2);
    });
    return {};
}

void* wgpuBufferGetMappedRange(WGPUBuffer buffer, std::size_t offset, std::size_t) {
    page::throw_earlier_error();
    buffer->mapped = std::make_unique_for_overwrite<std::byte[]>(buffer->size);
    if (!buffer->fetched.isUndefined()) {
        copy_array_buffer(std::exchange(buffer->fetched, val()), buffer->mapped.get());
    }
    return buffer->mapped.get() + offset;
}

void wgpuBufferUnmap(WGPUBuffer buffer) {
    if (buffer->mapped && (buffer->usage & WGPUBufferUsage_MapWrite) != 0) {
        wgpuQueueWriteBuffer(&the_queue, buffer, 0, buffer->mapped.get(), buffer->size);
    }
    buffer->mapped.reset();
}

std::uint64_t wgpuBufferGetSize(WGPUBuffer buffer) { return buffer->size; }
WGPUBufferUsage wgpuBufferGetUsage(WGPUBuffer buffer) { return buffer->usage; }
void wgpuBufferAddRef(WGPUBuffer buffer) { ++buffer->references; }

void wgpuBufferRelease(WGPUBuffer buffer) {
    if (--buffer->references > 0) {
        return;
    }
    if (buffer->handle > 0) {
        page::send({buffer->handle, "destroy"});  // Or its memory would wait for the collector.
    }
    release(buffer);
}

// Textures, which hold the page's frames.

WGPUTextureDimension wgpuTextureGetDimension(WGPUTexture) { return WGPUTextureDimension_2D; }
WGPUTextureFormat wgpuTextureGetFormat(WGPUTexture) { return WGPUTextureFormat_RGBA8Unorm; }
WGPUTextureUsage wgpuTextureGetUsage(WGPUTexture) { return WGPUTextureUsage_CopySrc; }
std::uint32_t wgpuTextureGetWidth(WGPUTexture texture) { return texture->width; }
std::uint32_t wgpuTextureGetHeight(WGPUTexture texture) { return texture->height; }

// src/gpu makes a view only to learn that the texture is alive.
WGPUTextureView wgpuTextureCreateView(WGPUTexture, const WGPUTextureViewDescriptor*) { return {}; }
void wgpuTextureViewRelease(WGPUTextureView) {}

// Commands.

WGPUCommandEncoder wgpuDeviceCreateCommandEncoder(WGPUDevice, const WGPUCommandEncoderDescriptor*) {
    return make<WGPUCommandEncoderImpl>(page::device, "createCommandEncoder", {});
}

void wgpuCommandEncoderClearBuffer(WGPUCommandEncoder encoder, WGPUBuffer buffer,
                                   std::uint64_t offset, std::uint64_t size) {
    page::send({encoder->handle, "clearBuffer", {reference(buffer), offset, size}});
}

void wgpuCommandEncoderCopyBufferToBuffer(WGPUCommandEncoder encoder, WGPUBuffer from,
                                          std::uint64_t from_offset, WGPUBuffer to,
                                          std::uint64_t to_offset, std::uint64_t size) {
    page::send({encoder->handle,
                "copyBufferToBuffer",
                {reference(from), from_offset, reference(to), to_offset, size}});
}

void wgpuCommandEncoderCopyTextureToBuffer(WGPUCommandEncoder encoder,
                                           const WGPUTexelCopyTextureInfo* from,
                                           const WGPUTexelCopyBufferInfo* to,
                                           const WGPUExtent3D* size) {
    page::send({encoder->handle,
                "copyTextureToBuffer",
                {object({{"texture", reference(from->texture)}}),
                 object({{"buffer", reference(to->buffer)},
                         {"offset", to->layout.offset},
                         {"bytesPerRow", to->layout.bytesPerRow}}),
                 object({{"width", size->width}, {"height", size->height}})}});
}

WGPUComputePassEncoder wgpuCommandEncoderBeginComputePass(WGPUCommandEncoder encoder,
                                                          const WGPUComputePassDescriptor* pass) {
    return make<WGPUComputePassEncoderImpl>(encoder->handle, "beginComputePass",
                                            {object({{"label", from_wgpu(pass->label)}})});
}

void wgpuComputePassEncoderSetPipeline(WGPUComputePassEncoder pass, WGPUComputePipeline pipeline) {
    page::send({pass->handle, "setPipeline", {reference(pipeline)}});
}

void wgpuComputePassEncoderSetBindGroup(WGPUComputePassEncoder pass, std::uint32_t index,
                                        WGPUBindGroup group, std::size_t count,
                                        const std::uint32_t* offsets) {
    page::send(
        {pass->handle, "setBindGroup", {index, reference(group), list(std::span(offsets, count))}});
}

void wgpuComputePassEncoderDispatchWorkgroups(WGPUComputePassEncoder pass, std::uint32_t x,
                                              std::uint32_t y, std::uint32_t z) {
    page::send({pass->handle, "dispatchWorkgroups", {x, y, z}});
}

void wgpuComputePassEncoderDispatchWorkgroupsIndirect(WGPUComputePassEncoder pass,
                                                      WGPUBuffer counts, std::uint64_t offset) {
    page::send({pass->handle, "dispatchWorkgroupsIndirect", {reference(counts), offset}});
}

void wgpuComputePassEncoderPushDebugGroup(WGPUComputePassEncoder pass, WGPUStringView label) {
    page::send({pass->handle, "pushDebugGroup", {from_wgpu(label)}});
}

void wgpuComputePassEncoderPopDebugGroup(WGPUComputePassEncoder pass) {
    page::send({pass->handle, "popDebugGroup"});
}

void wgpuComputePassEncoderEnd(WGPUComputePassEncoder pass) { page::send({pass->handle, "end"}); }

WGPUCommandBuffer wgpuCommandEncoderFinish(WGPUCommandEncoder encoder,
                                           const WGPUCommandBufferDescriptor*) {
    return make<WGPUCommandBufferImpl>(encoder->handle, "finish", {});
}

void wgpuCommandBufferRelease(WGPUCommandBuffer commands) { release(commands); }
void wgpuCommandEncoderRelease(WGPUCommandEncoder encoder) { release(encoder); }
void wgpuComputePassEncoderRelease(WGPUComputePassEncoder pass) { release(pass); }

// The queue.

void wgpuQueueWriteBuffer(WGPUQueue, WGPUBuffer buffer, std::uint64_t offset, const void* data,
                          std::size_t size) {
    page::send(
        {page::queue, "writeBuffer", {reference(buffer), offset, to_array_buffer(data, size)}});
}

WGPUSubmissionIndex wgpuQueueSubmitForIndex(WGPUQueue, std::size_t count,
                                            const WGPUCommandBuffer* commands) {
    page::send({page::queue, "submit", {list(std::span(commands, count), reference)}});
    return ++submits;
}

WGPUFuture wgpuQueueOnSubmittedWorkDone(WGPUQueue, WGPUQueueWorkDoneCallbackInfo done) {
    page::ask({page::queue, "onSubmittedWorkDone"}, [done](const val&) {
        done.callback(WGPUQueueWorkDoneStatus_Success, done.userdata1, done.userdata2);
    });
    return {};
}

// It always waits: replies cannot arrive while the module runs.
WGPUBool wgpuDevicePoll(WGPUDevice, WGPUBool, const WGPUSubmissionIndex*) {
    windrow::detail::poll_interrupt();
    page::receive();
    page::throw_earlier_error();
    return 0;
}

// src/gpu calls these only for timestamps, adopted devices and injected faults.

WGPUQuerySet wgpuDeviceCreateQuerySet(WGPUDevice, const WGPUQuerySetDescriptor*) {
    not_in_the_browser();
}
void wgpuCommandEncoderResolveQuerySet(WGPUCommandEncoder, WGPUQuerySet, std::uint32_t,
                                       std::uint32_t, WGPUBuffer, std::uint64_t) {
    not_in_the_browser();
}
WGPUFuture wgpuDevicePopErrorScope(WGPUDevice, WGPUPopErrorScopeCallbackInfo) {
    not_in_the_browser();
}
void wgpuDevicePushErrorScope(WGPUDevice, WGPUErrorFilter) { not_in_the_browser(); }
void wgpuDeviceDestroy(WGPUDevice) { not_in_the_browser(); }
float wgpuQueueGetTimestampPeriod(WGPUQueue) { not_in_the_browser(); }
void wgpuQuerySetRelease(WGPUQuerySet) { not_in_the_browser(); }
