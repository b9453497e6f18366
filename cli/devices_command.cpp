#include "devices_command.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "console.hpp"
#include "core/fail.hpp"
#include "io/notes.hpp"
#include "json_report.hpp"

namespace windrow::cli {
namespace {

using detail::concat;

constexpr const char* no_gpu_advice =
    "No GPU was found, so Windrow works on the CPU. To use a GPU, install its driver.\n"
    "  Linux, AMD or Intel: Mesa's Vulkan drivers (mesa-vulkan-drivers on Debian and Fedora).\n"
    "  Linux, NVIDIA: NVIDIA's driver, which includes Vulkan. Without a desktop, install libegl1\n"
    "    and libglvnd0 too. In a container, set NVIDIA_DRIVER_CAPABILITIES=all.";

/// In the largest unit that it is a whole number of, or else in MiB, rounded down.
std::string size_text(std::int64_t bytes) {
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB"};
    std::size_t unit = 0;
    std::int64_t count = bytes >> 10;
    while (unit + 1 < units.size() && count >= 1024 && (unit == 0 || count % 1024 == 0)) {
        count >>= 10;
        ++unit;
    }
    return concat(count, " ", units[unit]);
}

std::string describe_adapter(const DeviceInfo& info) {
    const DeviceLimits& limits = info.limits;
    std::string kind = name_of(info.kind);
    kind.replace(kind.find('_'), std::string::npos, " GPU");
    const auto yes_or_no = [](bool has) { return has ? "yes" : "no"; };
    return concat(
        info.name, "\n  kind        ", kind,
        info.kind == DeviceKind::software_gpu ? ": slow, and never picked by --mode auto" : "",
        "\n  backend     ", info.backend, ", ", info.driver, "\n  features    subgroups ",
        yes_or_no(info.subgroups), ", f16 ", yes_or_no(info.f16), ", timestamps ",
        yes_or_no(info.timestamps), "\n  limits      ", size_text(limits.max_buffer_bytes),
        " a buffer, ", size_text(limits.max_binding_bytes), " a binding, ",
        limits.max_arrays_per_kernel, " arrays a kernel\n  workgroups  ",
        limits.max_workgroup_threads, " threads, ", size_text(limits.max_workgroup_memory_bytes),
        " of memory, ", limits.max_workgroups, " along an axis\n");
}

void print_devices(const DeviceList& devices) {
    std::string text =
        concat(devices.cpu.name, "\n  kind        CPU\n  backend     ", devices.cpu.backend, ", ",
               detail::counted(devices.cpu.threads, "thread"), "\n");
    for (const DeviceInfo& adapter : devices.adapters) {
        text += "\n" + describe_adapter(adapter);
    }
    if (!devices.advice.empty()) {
        text += "\n" + devices.advice + "\n";
    }
    std::fputs(text.c_str(), stdout);
}

}  // namespace

const char* name_of(DeviceKind kind) {
    switch (kind) {
        case DeviceKind::cpu:
            return "cpu";
        case DeviceKind::discrete_gpu:
            return "discrete_gpu";
        case DeviceKind::integrated_gpu:
            return "integrated_gpu";
        case DeviceKind::software_gpu:
            return "software_gpu";
        default:
            return "other_gpu";
    }
}

void show_devices(const Settings& settings) {
    DeviceList devices{.cpu = Device::cpu(settings.run.cpu).info(), .adapters = adapters()};
    if (std::ranges::all_of(devices.adapters, [](const DeviceInfo& adapter) {
            return adapter.kind == DeviceKind::software_gpu;
        })) {
        devices.advice = no_gpu_advice;
    }
    const Mode mode = settings.run.mode;
    if (mode == Mode::gpu || mode == Mode::hybrid || !settings.run.gpu.adapter.empty()) {
        devices.adapters = {Device::gpu(settings.run.gpu).info()};
    }
    if (settings.json) {
        print_json(devices);
    } else {
        print_devices(devices);
    }
}

}  // namespace windrow::cli
