#include "jobs/run.hpp"

#include <algorithm>
#include <cmath>
#include <windrow/run.hpp>

#include "core/access.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "gpu/adapters.hpp"
#include "gpu/compiling.hpp"

namespace windrow {

using namespace detail;

namespace {

// Round figures for a discrete GPU. docs/benchmarks.md has the measurements behind them.
constexpr double gpu_start_seconds = 1.0;  // Opening the device, and compiling a job's kernels.
constexpr double gpu_end_seconds = 0.1;    // The driver giving its memory back as the process ends.
constexpr double gpu_call_seconds = 300e-6;
constexpr double gpu_speedup_over_one_thread = 50;
constexpr double transfer_bytes_per_second = 10e9;
constexpr double gain_per_further_thread = 0.6;

RunReport fallback(const RunOptions& options, const Error& error) {
    return {Device::cpu(options.cpu), concat("the GPU failed: ", error.what()), true};
}

}  // namespace

bool detail::gpu_would_finish_sooner(const RunOptions& options, const Series& series) {
    const int threads = cpu::thread_count(Device::cpu(options.cpu));
    const Workload& work = options.workload;
    if (std::isinf(work.cpu_seconds)) {
        return true;
    }
    const double kernels = gpu_call_seconds + (work.cpu_seconds / gpu_speedup_over_one_thread);
    const double transfers = static_cast<double>(work.transfer_bytes) / transfer_bytes_per_second;
    double on_cpu = work.cpu_seconds / (1 + (gain_per_further_thread * (threads - 1)));
    double on_gpu = kernels + transfers;
    double start = gpu_start_seconds;
    if (series.side_by_side) {
        on_cpu = work.cpu_seconds / threads;
        on_gpu = std::max(kernels, (kernels + transfers) / threads);
        start = gpu_end_seconds + (gpu_start_seconds / threads);
    }
    return series.count * (on_cpu - on_gpu) > (gpu::is_open(options.gpu) ? 0 : start);
}

RunReport detail::open_gpu(const RunOptions& options) {
    if (options.mode != Mode::automatic) {
        return {Device::gpu(options.gpu), "a GPU was asked for"};
    }
    if (const char* reason = gpu::why_no_hardware(options.gpu)) {
        return {Device::cpu(options.cpu), reason};
    }
    try {
        return {Device::gpu(options.gpu), "the GPU finishes a job of this size sooner"};
    } catch (const Error& error) {
        return fallback(options, error);
    }
}

RunReport detail::choose_device(const RunOptions& options) {
    const Device host = Device::cpu(options.cpu);
    if (options.mode == Mode::cpu) {
        return {host, "the CPU was asked for"};
    }
    // This comes first because even listing the adapters loads their drivers, which is slow.
    if (options.mode == Mode::automatic && !gpu_would_finish_sooner(options)) {
        return {host, "the CPU finishes a job of this size sooner"};
    }
    return open_gpu(options);
}

Device Device::best() {
    const char* reason = detail::gpu::why_no_hardware({});
    if (reason == nullptr) {
        try {
            return Access::device(gpu().state_, "it is the best hardware GPU");
        } catch (const Error&) {
            reason = "the GPU could not be opened; Device::gpu() gives the error";
        }
    }
    return Access::device(cpu().state_, reason);
}

RunReport run(const RunOptions& options, const std::function<void(const Device&)>& job) {
    return run_from(choose_device(options), options, job);
}

RunReport detail::run_from(RunReport start, const RunOptions& options,
                           const std::function<void(const Device&)>& job) {
    const cpu::HostThreads host_threads(options.cpu);
    try {
        // A job may leave unread the result of a kernel that did not compile.
        gpu::SpoiledResults spoiled;
        job(start.device);
        spoiled.throw_if_kept();
        return start;
    } catch (const Error& error) {
        if (options.mode != Mode::automatic || !start.device.is_gpu() ||
            !is_gpu_failure(error.code())) {
            throw;
        }
        start = fallback(options, error);
    }
    job(start.device);
    return start;
}

}  // namespace windrow
