#include <algorithm>
#include <bit>
#include <cmath>
#include <windrow/kernel.hpp>

#include "gpu/access.hpp"
#include "gpu/compiling.hpp"
#include "gpu/embedded.hpp"
#include "gpu/expand.hpp"
#include "gpu/pipeline.hpp"
#include "gpu/saved_shaders.hpp"
#include "gpu/shaders.hpp"

namespace windrow {
namespace detail::gpu {
namespace {

using SharedPipeline = std::shared_ptr<const Pipeline>;

void check_limit(const Pipeline& pipeline, std::string_view what, std::int64_t value,
                 std::int64_t limit) {
    if (value > limit) {
        fail(ErrorCode::limit_exceeded, "kernel ", pipeline.name, ": ", what, " is ", value,
             ", but the device's limit is ", limit);
    }
}

// wgpu lets too much workgroup memory pass, and words the other limits in its own terms.
void check_limits(const Pipeline& pipeline, const DeviceLimits& limits) {
    const auto& size = pipeline.interface.workgroup_size;
    for (std::size_t axis = 0; axis < size.size(); ++axis) {
        const std::string what = concat("the workgroup's size along ", "xyz"[axis]);
        require(size[axis] >= 1, "kernel ", pipeline.name, ": ", what, " is ", size[axis]);
        check_limit(pipeline, what, size[axis], limits.max_workgroup_size[axis]);
    }
    check_limit(pipeline, "the number of threads in a workgroup", size[0] * size[1] * size[2],
                limits.max_workgroup_threads);
    check_limit(pipeline, "workgroup memory in bytes", pipeline.interface.workgroup_memory_bytes,
                limits.max_workgroup_memory_bytes);
    check_limit(pipeline, "the number of arrays", std::ssize(pipeline.arrays),
                limits.max_arrays_per_kernel);
}

/// Explicit layouts, because automatic ones cannot have the dynamic offset that parameters need.
PipelineLayoutHandle make_layout(GpuDevice& device, Pipeline& pipeline) {
    std::vector<std::vector<WGPUBindGroupLayoutEntry>> entries;
    const auto add = [&](const Resource& resource, WGPUBufferBindingType type) {
        entries.resize(std::max<std::size_t>(entries.size(), resource.group + 1));
        entries[resource.group].push_back({
            .binding = resource.binding,
            .visibility = WGPUShaderStage_Compute,
            .buffer = {.type = type, .hasDynamicOffset = type == WGPUBufferBindingType_Uniform},
        });
    };
    for (const Resource& array : pipeline.arrays) {
        add(array,
            array.writable ? WGPUBufferBindingType_Storage : WGPUBufferBindingType_ReadOnlyStorage);
    }
    if (const auto& params = pipeline.interface.params) {
        check_limit(pipeline, "the size of its parameters", params->min_bytes,
                    device.max_params_bytes);
        add(*params, WGPUBufferBindingType_Uniform);
    }

    std::vector<WGPUBindGroupLayout> layouts;
    for (const auto& group : entries) {
        const WGPUBindGroupLayoutDescriptor descriptor{.entryCount = group.size(),
                                                       .entries = group.data()};
        layouts.push_back(wgpuDeviceCreateBindGroupLayout(device.handle(), &descriptor));
        pipeline.groups.push_back({BindGroupLayoutHandle(layouts.back())});
    }
    const WGPUPipelineLayoutDescriptor descriptor{.bindGroupLayoutCount = layouts.size(),
                                                  .bindGroupLayouts = layouts.data()};
    return PipelineLayoutHandle(wgpuDeviceCreatePipelineLayout(device.handle(), &descriptor));
}

ModuleHandle make_module(GpuDevice& device, std::string_view source, const std::string& context) {
    ModuleHandle module;
    device.checked(ErrorCode::shader, context, [&] {
        const WGPUShaderSourceWGSL code{.chain = {.sType = WGPUSType_ShaderSourceWGSL},
                                        .code = to_wgpu(source)};
        const WGPUShaderModuleDescriptor descriptor{.nextInChain = &code.chain,
                                                    .label = to_wgpu("wgsl")};
        module.reset(wgpuDeviceCreateShaderModule(device.handle(), &descriptor));
    });
    return module;
}

/// All that recording a dispatch needs, which takes no compiler.
std::shared_ptr<Pipeline> reflected(const GpuDevice& device, std::string_view source,
                                    const KernelOptions& options, const std::string& name) {
    auto pipeline = std::make_shared<Pipeline>();
    pipeline->interface = reflect(source, options);
    const Interface& interface = pipeline->interface;
    pipeline->name = name.empty() ? interface.entry_point : name;
    std::ranges::copy_if(interface.arrays, std::back_inserter(pipeline->arrays), &Resource::used);
    check_limits(*pipeline, device.info.limits);
    return pipeline;
}

void build(GpuDevice& device, Pipeline& pipeline, const ModuleHandle& module,
           const std::string& context) {
    const Interface& interface = pipeline.interface;
    std::vector<WGPUConstantEntry> constants;
    constants.reserve(interface.constants.size());
    for (const auto& [key, value] : interface.constants) {
        constants.push_back({.key = to_wgpu(key), .value = value});
    }
    device.checked(ErrorCode::shader, context, [&] {
        const PipelineLayoutHandle layout = make_layout(device, pipeline);
        const WGPUComputePipelineDescriptor descriptor{
            .label = to_wgpu(pipeline.name),
            .layout = layout.get(),
            .compute = {.module = module.get(),
                        .entryPoint = to_wgpu(interface.entry_point),
                        .constantCount = constants.size(),
                        .constants = constants.data()},
        };
        pipeline.handle.reset(wgpuDeviceCreateComputePipeline(device.handle(), &descriptor));
    });
    ++device.compiles;
}

/// So that the next call tries again what has failed.
void forget(GpuDevice& device, const std::string& key) {
    const std::scoped_lock lock(device.pipelines.mutex);
    device.pipelines.by_key.erase(key);
}

/// The first thread to ask for a key makes it, outside the lock, and the others wait for that.
SharedPipeline cached(GpuDevice& device, const std::string& key,
                      const std::function<SharedPipeline()>& make) {
    device.require_usable();
    std::unique_lock lock(device.pipelines.mutex);
    if (const auto found = device.pipelines.by_key.find(key);
        found != device.pipelines.by_key.end()) {
        const auto pending = found->second;
        lock.unlock();
        return pending.get();
    }
    std::promise<SharedPipeline> promise;
    device.pipelines.by_key[key] = promise.get_future();
    lock.unlock();
    try {
        SharedPipeline pipeline = make();
        promise.set_value(pipeline);
        return pipeline;
    } catch (...) {
        promise.set_exception(std::current_exception());
        forget(device, key);
        throw;
    }
}

SharedPipeline user_pipeline(const Device& device, std::string_view source,
                             const KernelOptions& options) {
    require_text("kernel: the source", source);
    std::string key = concat("user ", options.entry_point, '\0');
    for (const auto& [name, value] : options.constants) {
        require(std::isfinite(value), "kernel: constant ", name, " must be finite, got ", value);
        key += concat(name, '=', std::bit_cast<std::uint64_t>(value), '\0');
    }
    key += source;
    GpuDevice& state = gpu_of(device);
    return cached(state, key, [&] {
        const ModuleHandle module = make_module(state, source, "kernel");
        const std::shared_ptr<Pipeline> pipeline = reflected(state, source, options, {});
        build(state, *pipeline, module, "kernel");
        pipeline->is_ready = true;
        return pipeline;
    });
}

SharedPipeline start_builtin(GpuDevice& device, const std::string& key, std::string_view file,
                             std::string_view entry_point, const Defines& defines) {
    const std::string name = concat(file, ':', entry_point);
    const std::string context = "kernel " + name;
    const std::string source = expand_file(file, defines);
    require_text(name, source);
    std::shared_ptr<Pipeline> pipeline;
    try {
        pipeline = reflected(device, source, {std::string(entry_point)}, name);
    } catch (const Error&) {
        make_module(device, source, context);  // The compiler says better what is wrong.
        throw;
    }
    start_build(device, *pipeline, [=, &device, &target = *pipeline, path = std::string(file)] {
        try {
            build(device, target, make_module(device, source, context), context);
            save_shader_if_asked(path, target.interface.entry_point, defines);
            target.is_ready = true;
        } catch (...) {
            forget(device, key);
            throw;
        }
    });
    return pipeline;
}

}  // namespace

Kernel builtin(const Device& device, std::string_view file, std::string_view entry_point,
               const Defines& defines) {
    std::string key(file);
    key.append(":").append(entry_point);
    for (const Define& define : defines) {
        key.append("\n").append(define.name).append("=").append(define.value);
    }
    GpuDevice& state = gpu_of(device);
    bool is_new = false;
    SharedPipeline pipeline = cached(state, key, [&] {
        is_new = true;
        return start_builtin(state, key, file, entry_point, defines);
    });
    if (is_new || !pipeline->is_ready) {
        await_build(state, pipeline);
    }
    return GpuAccess::kernel(device, std::move(pipeline));
}

}  // namespace detail::gpu

Kernel::Kernel(const Device& device, std::string_view wgsl, const KernelOptions& options)
    : device_(device) {
    // Editors on Windows start a file with a byte order mark, which WGSL does not allow.
    wgsl.remove_prefix(wgsl.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    pipeline_ = detail::gpu::user_pipeline(device, wgsl, options);
}

std::future<Kernel> Kernel::compile_ahead(const Device& device, std::string wgsl,
                                          KernelOptions options) {
    return std::async(std::launch::async,
                      [device, wgsl = std::move(wgsl), options = std::move(options)] {
                          return Kernel(device, wgsl, options);
                      });
}

std::array<std::int64_t, 3> Kernel::workgroup_size() const {
    return detail::GpuAccess::pipeline(*this)->interface.workgroup_size;
}

}  // namespace windrow
