#include "network/tuning.hpp"

#include <array>
#include <string_view>

namespace windrow::detail::network {

bool WinogradShape::fits(const DeviceLimits& limits, Precision precision) const {
    return threads() <= std::min(limits.max_workgroup_threads, limits.max_workgroup_size[0]) &&
           depth * 6 * staged_rows() * (run + 1) * element_bytes(precision) <=
               limits.max_workgroup_memory_bytes;
}

Tuning tuning_for(DeviceClass kind, Precision precision) {
    const bool half = precision == Precision::f16;
    // Run, planes, across, strips, groups, depth and cost. The GPUs' were chosen on an H100.
    if (kind == DeviceClass::large_registers && half) {
        return {{{12, 1, 4, 1, 8, 2, 1}, {12, 1, 4, 2, 4, 1, 1.12}}, {4, 4, 9}};
    }
    if (kind == DeviceClass::large_registers) {
        return {{{6, 2, 8, 2, 4, 2, 1}, {6, 2, 4, 2, 2, 1, 1.16}}, {4, 4, 9}};
    }
    if (kind == DeviceClass::any_gpu) {
        return {{{6, 2, 4, 2, 2, 1, 1}}, {4, 2, 9}};
    }
    return {{{4, 1, 4, 2, 2, 1, 1}}, {2, 2, 3}};
}

Tuning tuning_for(const Device& device, Precision precision) {
    const DeviceInfo info = device.info();
    if (info.kind == DeviceKind::software_gpu) {
        return tuning_for(DeviceClass::software, precision);
    }
    if (info.name.find("NVIDIA") != std::string::npos) {
        Tuning tuning = tuning_for(DeviceClass::large_registers, precision);
        std::erase_if(tuning.winograd,
                      [&](const auto& shape) { return !shape.fits(info.limits, precision); });
        if (!tuning.winograd.empty()) {
            return tuning;
        }
    }
    return tuning_for(DeviceClass::any_gpu, precision);
}

bool f16_is_faster(const Device& device) {
    // NVIDIA's compute capability 6.1 has f16, at a 64th of the rate of f32.
    constexpr std::array<std::string_view, 5> slow = {"GTX 10", "GT 10", "TITAN X", "Quadro P",
                                                      "Tesla P4"};
    const DeviceInfo info = device.info();
    return info.f16 && info.kind != DeviceKind::software_gpu &&
           std::ranges::none_of(
               slow, [&](auto name) { return info.name.find(name) != std::string::npos; });
}

}  // namespace windrow::detail::network
