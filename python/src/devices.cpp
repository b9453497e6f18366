// Devices, and the choice between them.

#include <nanobind/stl/string.h>

#include <windrow/error.hpp>
#include <windrow/run.hpp>

#include "glue.hpp"
#include "jobs/run.hpp"

namespace windrow::python {
namespace {

nb::tuple to_tuple(const DeviceInfo& info) {
    const DeviceLimits& limits = info.limits;
    const auto [x, y, z] = limits.max_workgroup_size;
    return nb::make_tuple(
        info.name, python_name(info.kind), info.backend, info.driver, info.reason, info.threads,
        info.subgroups, info.timestamps, info.f16,
        nb::make_tuple(limits.max_buffer_bytes, limits.max_binding_bytes, limits.max_workgroups,
                       limits.max_workgroup_threads, nb::make_tuple(x, y, z),
                       limits.max_workgroup_memory_bytes, limits.max_arrays_per_kernel,
                       limits.max_bind_groups, limits.slice_alignment_bytes));
}

nb::tuple to_tuple(const RunReport& report) {
    return nb::make_tuple(report.device, report.reason, report.fell_back);
}

GpuOptions gpu_options(const Arguments& a) {
    return {.power = a["power"], .adapter = a["adapter"].is_none() ? "" : a["adapter"].text()};
}

RunOptions run_options(const Arguments& a) {
    return {.mode = a["mode"],
            .gpu = gpu_options(a),
            .cpu = {.threads = a["threads"]},
            .workload = {.cpu_seconds = a["cpu_seconds"], .transfer_bytes = a["transfer_bytes"]}};
}

/// An exception of a Python job, dressed as the library's error so that run() can judge it.
struct JobError : Error {
    JobError(nb::python_error raised, ErrorCode code, const std::string& message)
        : Error(code, message), raised(std::move(raised)) {}

    nb::python_error raised;
};

void call_job(nb::handle job, const Device& device) {
    try {
        invoke_python(job, device);
    } catch (nb::python_error& error) {
        const nb::object code = invoke_python(errors().attr("native_code"), error.value());
        if (code.is_none()) {
            throw;
        }
        const std::string message = nb::str(error.value()).c_str();
        throw JobError(std::move(error), Argument("run", "code", code), message);
    }
}

RunReport run_job(const RunOptions& options, nb::handle job) {
    try {
        Unlocked scope;
        return run(options, [&](const Device& device) {
            scope.call_python([&] { call_job(job, device); });
        });
    } catch (JobError& error) {
        throw std::move(error.raised);
    }
}

}  // namespace

void bind_devices(nb::module_& module) {
    nb::class_<Device>(module, "Device")
        .def("info", [](const Device& device) { return to_tuple(device.info()); })
        .def("is_gpu", &Device::is_gpu)
        .def("lost", &Device::lost)
        .def("counters",
             [](const Device& device) {
                 const DeviceCounters now = device.counters();
                 return nb::make_tuple(now.live_bytes, now.pooled_bytes, now.allocations,
                                       now.submits, now.compiles);
             })
        .def("wait", &Device::wait, Unlock())
        .def("release_memory", &Device::release_memory, Unlock())
        .def("equals", [](const Device& a, const Device& b) { return a == b; });

    module.def("best", &Device::best, Unlock());
    define(module, "cpu", [](Arguments a) { return Device::cpu({.threads = a["threads"]}); });
    module.def("host", [] { return Device::cpu(); });
    define(module, "gpu", [](Arguments a) { return unlocked(Device::gpu, gpu_options(a)); });
    module.def("adapters", [] {
        nb::list infos;
        for (const DeviceInfo& info : unlocked(adapters)) {
            infos.append(to_tuple(info));
        }
        return infos;
    });
    module.def(
        "gpu_would_finish_sooner",
        [](double cpu_seconds, std::int64_t transfer_bytes) {
            return detail::gpu_would_finish_sooner({.workload = {cpu_seconds, transfer_bytes}});
        },
        Unlock());
    define(module, "run",
           [](Arguments a) { return to_tuple(run_job(run_options(a), a["job"].object())); });
}

}  // namespace windrow::python
