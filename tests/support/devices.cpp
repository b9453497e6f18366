#include "support/devices.hpp"

#include "gpu/testing.hpp"
#include "support/needs_gpu.hpp"

namespace windrow::test {

Device gpu() { return tests_gpu() ? Device::gpu() : Device::cpu(); }

Device restricted_gpu() {
    if (!tests_gpu()) {
        return gpu();
    }
    // Never destroyed: a driver may have shut down before static destructors run.
    static const auto* const device = new Device(detail::gpu::open_private_device({
        .max_binding_bytes = restricted_binding_bytes,
        .max_workgroups = restricted_workgroups,
        .subgroups = false,
    }));
    return *device;
}

std::vector<Device> all_devices() {
    std::vector devices{Device::cpu({.threads = 1}), Device::cpu({.threads = 2})};
    if (tests_gpu()) {
        devices.push_back(gpu());
    }
    return devices;
}

std::string describe(const Device& device) {
    const DeviceInfo info = device.info();
    if (!device.is_gpu()) {
        return "CPU, threads: " + std::to_string(info.threads);
    }
    return info.name + (device == gpu() ? "" : ", private");
}

}  // namespace windrow::test
