#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>
#include <windrow/compile_ahead.hpp>
#include <windrow/run.hpp>

#include "gpu_resets.hpp"
#include "jobs/run.hpp"

namespace windrow::cli {

/// Picks the device for each file of a run, from any thread. A GPU opens and compiles on a thread
/// of its own while files decode: at once in a mode that needs one, and otherwise when the work to
/// come would repay it.
class DeviceChooser {
public:
    DeviceChooser(RunOptions options, std::vector<Builtin> builtins);

    /// Announces pictures or frames, of which `each` is one.
    void expect(const Workload& each, const detail::Series& series);

    /// For one of them. Waits for a GPU that is opening. One that is lost is not opened again.
    [[nodiscard]] RunReport choose(const Workload& one);
    /// The same, but Mode::automatic takes the CPU while a GPU is slow to start, if the work is
    /// finite.
    [[nodiscard]] RunReport choose_soon(const Workload& one);

    [[nodiscard]] bool was_started() { return opening().valid(); }
    /// Whether a GPU is opening or compiling.
    [[nodiscard]] bool is_starting();

    /// Throws if the mode needs a GPU and there is none, or it has been lost.
    void check();

private:
    void start_gpu();
    /// Not valid before start_gpu().
    std::shared_future<RunReport> opening();

    const RunOptions options_;
    const std::vector<Builtin> builtins_;
    std::mutex mutex_;
    std::optional<SurviveGpuResets> survival_;
    std::shared_future<RunReport> opening_;
    std::shared_future<void> started_;  ///< Valid when `opening_` is.
    std::chrono::steady_clock::time_point usually_started_;
};

}  // namespace windrow::cli
