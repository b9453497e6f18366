#pragma once

#include <windrow/run.hpp>

namespace windrow::detail {

/// Whether Mode::automatic would look for a GPU. Loads no driver.
bool gpu_would_finish_sooner(const RunOptions& options);

/// The device that run() would start on. Opens a GPU only if it picks one.
RunReport choose_device(const RunOptions& options);

/// run(), on a device that is already chosen.
RunReport run_from(RunReport start, const RunOptions& options,
                   const std::function<void(const Device&)>& job);

}  // namespace windrow::detail
