#pragma once

#include <atomic>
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
    /// The same, but Mode::automatic takes the CPU until the GPU is ready, if the work is finite.
    [[nodiscard]] RunReport choose_without_waiting(const Workload& one);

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
    std::shared_ptr<std::atomic<bool>> starting_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace windrow::cli
