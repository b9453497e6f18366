#pragma once

#include <string>
#include <vector>

#include "job.hpp"

namespace windrow::cli {

struct DeviceList {
    DeviceInfo cpu;
    std::vector<DeviceInfo> adapters;
    std::string advice;  ///< What to install, if there is no GPU.
};

const char* name_of(DeviceKind kind);

void show_devices(const Settings& settings);

}  // namespace windrow::cli
