#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <windrow/device.hpp>

namespace windrow {

enum class Mode {
    automatic,  ///< Whichever finishes sooner, and the CPU after a GPU error: see run().
    cpu,
    gpu,     ///< The best WebGPU adapter, a software one if there is no other.
    hybrid,  ///< As gpu. The job itself leaves steps to the CPU, as slic_hybrid() does.
};

/// A rough size of a job, from which Mode::automatic tells whether a GPU repays its cost.
struct Workload {
    double cpu_seconds = 0;           ///< What the job takes on one CPU thread.
    std::int64_t transfer_bytes = 0;  ///< Up and down together.
};

struct RunOptions {
    Mode mode = Mode::automatic;
    GpuOptions gpu;
    CpuOptions cpu;
    Workload workload;
};

struct RunReport {
    Device device;       ///< Which did the work.
    std::string reason;  ///< Why that one. After a fallback, it holds the GPU's error.
    bool fell_back = false;
};

/// Calls `job` with the chosen device. In Mode::automatic, if the GPU throws an error, calls it
/// again with the CPU. So a job starts from its host input, and reads its results before it
/// returns. A reset by the driver throws nothing: wgpu-native ends the process.
RunReport run(const RunOptions& options, const std::function<void(const Device&)>& job);

}  // namespace windrow
