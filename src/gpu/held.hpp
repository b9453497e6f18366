#pragma once

#include <chrono>
#include <vector>

#include "gpu/commands.hpp"

// A submit and its pass cost about 18 µs, on the host and on an H100 alike, which is more than many
// operations take. So their commands are held for a moment, for others to join them. They go out
// ahead of whatever next uses the queue, or when there are enough, or after a short delay.
namespace windrow::detail::gpu {

/// A device's held commands. The queue's lock guards them.
struct Held {
    std::vector<Command> commands;
    std::chrono::steady_clock::time_point since;  ///< When the first of them came.
    bool timer_set = false;
    /// An application uses the queue or the buffers too, so nothing may be held.
    bool refused = false;
};

/// Submits the held commands, and holds none from now on.
void stop_holding(GpuDevice& device);

}  // namespace windrow::detail::gpu
