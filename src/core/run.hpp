#pragma once

#include <windrow/run.hpp>

namespace windrow::detail {

/// run(), on a device that is already chosen.
RunReport run_from(RunReport start, const RunOptions& options,
                   const std::function<void(const Device&)>& job);

}  // namespace windrow::detail
