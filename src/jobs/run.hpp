#pragma once

#include <algorithm>
#include <array>
#include <windrow/error.hpp>
#include <windrow/run.hpp>

namespace windrow::detail {

/// Jobs of one size, such as the frames of a video, which share the cost of starting a GPU.
struct Series {
    double count = 1;
    /// Each thread has a job of its own, as in a folder. So none waits for the start, which only
    /// takes one thread from the others, and one's transfers overlap another's work.
    bool side_by_side = false;
};

/// Whether Mode::automatic would look for a GPU. Loads no driver.
bool gpu_would_finish_sooner(const RunOptions& options, const Series& series = {});

/// The GPU, whatever the workload. In Mode::automatic, the CPU if no hardware one opens.
RunReport open_gpu(const RunOptions& options);

/// Whether the CPU might succeed where a GPU threw this.
constexpr bool is_gpu_failure(ErrorCode code) {
    constexpr std::array codes{ErrorCode::limit_exceeded, ErrorCode::no_adapter,
                               ErrorCode::shader,         ErrorCode::out_of_memory,
                               ErrorCode::device_lost,    ErrorCode::internal};
    return std::ranges::find(codes, code) != codes.end();
}

/// The device that run() would start on. Opens a GPU only if it picks one.
RunReport choose_device(const RunOptions& options);

/// run(), on a device that is already chosen.
RunReport run_from(RunReport start, const RunOptions& options,
                   const std::function<void(const Device&)>& job);

}  // namespace windrow::detail
