// The module's one entry point. module/worker.ts leaves a request, calls it, and finds the result
// or the error on the request.

#include <emscripten/em_macros.h>
#include <emscripten/heap.h>

#include <exception>
#include <new>

#include "bindings/call.hpp"
#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "jobs/run.hpp"
#include "platform/webgpu.hpp"

namespace windrow::web {
namespace {

constexpr std::string_view code_names =
    "invalid_argument unsupported limit_exceeded no_adapter shader out_of_memory device_lost io "
    "model internal";
// The heap is small, and what a pool holds is of no use to other allocations.
constexpr std::int64_t most_pooled_bytes = 256 << 20;

/// Not an Error, so that nothing takes it for a failure to recover from.
struct Cancelled : std::exception {};

const Device& the_gpu() {
    static const Device gpu = [] {
        Device opened = Device::gpu();
        webgpu::device_handle(opened);  // The page shares the queue, so no command is held back.
        return opened;
    }();
    return gpu;
}

val describe(Call& call) {
    const DeviceInfo info = call.device().info();
    const DeviceLimits& limits = info.limits;
    const bool is_gpu = call.device().is_gpu();
    return object(
        {{"name", info.name},
         {"kind", name_at("cpu discrete_gpu integrated_gpu software_gpu other_gpu",
                          static_cast<int>(info.kind))},
         {"backend", is_gpu ? "WebGPU" : "WebAssembly SIMD"},
         {"f16", info.f16},
         {"subgroups", info.subgroups},
         {"limits", object({{"max_buffer_bytes", limits.max_buffer_bytes},
                            {"max_binding_bytes", limits.max_binding_bytes},
                            {"max_workgroups", limits.max_workgroups},
                            {"max_workgroup_threads", limits.max_workgroup_threads},
                            {"max_workgroup_memory_bytes", limits.max_workgroup_memory_bytes},
                            {"max_arrays_per_kernel", limits.max_arrays_per_kernel}})}});
}

const Operations& operations() {
    static const Operations all = [] {
        Operations table{{"describe", describe}};
        add_compute_operations(table);
        add_vision_operations(table);
        add_model_operations(table);
        return table;
    }();
    return all;
}

val run(const val& request) {
    const bool on_gpu = request["onGpu"].isTrue();
    Call call(request, on_gpu ? the_gpu() : Device::cpu());
    val result;
    std::exception_ptr failure;
    try {
        const detail::InterruptScope scope([&] {
            if (request.call<bool>("isCancelled")) {
                throw Cancelled();
            }
        });
        detail::poll_interrupt();
        result = operations().at(call.operation())(call);
    } catch (const std::exception&) {
        failure = std::current_exception();
    }
    if (on_gpu) {
        page_gpu::settle();  // An error that this throws is the cause of any other.
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
    call.commit();
    return result;
}

val error(ErrorCode code, const std::string& message) {
    return object({{"code", name_at(code_names, static_cast<int>(code))},
                   {"message", message},
                   {"cpuMightSucceed", detail::is_gpu_failure(code)}});
}

val out_of_memory(const val& request) {
    return error(ErrorCode::out_of_memory,
                 detail::concat(request["operation"].as<std::string>(),
                                ": this needs more than the ", emscripten_get_heap_max() >> 20,
                                " MiB of memory that Windrow has in a browser"));
}

void answer(val request) {
    try {
        request.set("result", run(request));
    } catch (const Error& failure) {
        const bool lacks_heap = failure.code() == ErrorCode::out_of_memory &&
                                std::string_view(failure.what()).starts_with("the CPU");
        request.set("error",
                    lacks_heap ? out_of_memory(request) : error(failure.code(), failure.what()));
    } catch (const std::bad_alloc&) {
        request.set("error", out_of_memory(request));
    } catch (const std::length_error&) {
        request.set("error", out_of_memory(request));
    } catch (const std::exception& failure) {
        // The page has long rejected a call that was cancelled.
        request.set("error", error(ErrorCode::internal, failure.what()));
    }
    if (Device::cpu().counters().pooled_bytes > most_pooled_bytes) {
        Device::cpu().release_memory();
    }
}

}  // namespace
}  // namespace windrow::web

extern "C" EMSCRIPTEN_KEEPALIVE void windrow_answer() {
    windrow::web::answer(emscripten::val::module_property("request"));
}
