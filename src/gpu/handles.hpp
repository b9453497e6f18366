#pragma once

#include <webgpu.h>
#include <wgpu.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/process.hpp"

namespace windrow::detail::gpu {

/// A forked child must not call the driver, so it leaves what it inherited alone.
template <auto Release>
struct Releaser {
    int generation = process_generation();

    template <class T>
    void operator()(T* object) const {
        if (generation == process_generation()) {
            Release(object);
        }
    }
};

template <class Pointer, auto Release>
using Handle = std::unique_ptr<std::remove_pointer_t<Pointer>, Releaser<Release>>;

using AdapterHandle = Handle<WGPUAdapter, wgpuAdapterRelease>;
using BindGroupHandle = Handle<WGPUBindGroup, wgpuBindGroupRelease>;
using BindGroupLayoutHandle = Handle<WGPUBindGroupLayout, wgpuBindGroupLayoutRelease>;
using BufferHandle = Handle<WGPUBuffer, wgpuBufferRelease>;
using CommandBufferHandle = Handle<WGPUCommandBuffer, wgpuCommandBufferRelease>;
using DeviceHandle = Handle<WGPUDevice, wgpuDeviceRelease>;
using EncoderHandle = Handle<WGPUCommandEncoder, wgpuCommandEncoderRelease>;
using InstanceHandle = Handle<WGPUInstance, wgpuInstanceRelease>;
using ModuleHandle = Handle<WGPUShaderModule, wgpuShaderModuleRelease>;
using PassHandle = Handle<WGPUComputePassEncoder, wgpuComputePassEncoderRelease>;
using PipelineHandle = Handle<WGPUComputePipeline, wgpuComputePipelineRelease>;
using PipelineLayoutHandle = Handle<WGPUPipelineLayout, wgpuPipelineLayoutRelease>;
using QuerySetHandle = Handle<WGPUQuerySet, wgpuQuerySetRelease>;
using QueueHandle = Handle<WGPUQueue, wgpuQueueRelease>;

inline WGPUStringView to_wgpu(std::string_view text) { return {text.data(), text.size()}; }

inline std::string from_wgpu(WGPUStringView text) {
    if (text.data == nullptr) {
        return {};
    }
    return text.length == WGPU_STRLEN ? std::string(text.data)
                                      : std::string(text.data, text.length);
}

}  // namespace windrow::detail::gpu
