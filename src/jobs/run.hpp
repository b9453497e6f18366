#pragma once

#include <windrow/run.hpp>

namespace windrow::detail {

/// Jobs of one size, such as the frames of a video, which share the cost of starting a GPU.
struct Series {
    double count = 1;
    /// Nothing waits for the start, which then only takes one thread from the others.
    bool cpu_works_meanwhile = false;
};

/// Whether Mode::automatic would look for a GPU. Loads no driver.
bool gpu_would_finish_sooner(const RunOptions& options, const Series& series = {});

/// The GPU, whatever the workload. In Mode::automatic, the CPU if no hardware one opens.
RunReport open_gpu(const RunOptions& options);

/// The device that run() would start on. Opens a GPU only if it picks one.
RunReport choose_device(const RunOptions& options);

/// run(), on a device that is already chosen.
RunReport run_from(RunReport start, const RunOptions& options,
                   const std::function<void(const Device&)>& job);

}  // namespace windrow::detail
