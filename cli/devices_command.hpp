#pragma once

#include "job.hpp"

namespace windrow::cli {

/// `windrow devices`. Throws if the settings ask for an adapter that is not there.
void show_devices(const Settings& settings);

}  // namespace windrow::cli
