#include "devices_command.hpp"

#include <algorithm>

#include "report.hpp"

namespace windrow::cli {
namespace {

constexpr const char* no_gpu_advice =
    "No GPU was found, so Windrow works on the CPU. To use a GPU, install its driver.\n"
    "  Linux, AMD or Intel: Mesa's Vulkan drivers (mesa-vulkan-drivers on Debian and Fedora).\n"
    "  Linux, NVIDIA: NVIDIA's driver, which includes Vulkan. Without a desktop, install libegl1\n"
    "    and libglvnd0 too. In a container, set NVIDIA_DRIVER_CAPABILITIES=all.";

}  // namespace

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
