#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>
#include <windrow/image.hpp>

namespace windrow::bench {

/// The 3840x2160 RGB photo in the binary PPM file that WINDROW_BENCH_PICTURE names.
ImageView picture();

/// Returns the work to time. What it does before that is set-up, and is not timed.
using Setup = std::function<std::function<void()>(const Device&)>;

/// Registers NAME/gpu: the wall time of a call with its data already on the GPU. Several calls are
/// queued before each wait. With WINDROW_BENCH_PROFILE set, it also prints each kernel's time.
/// `bytes` is the least that the work must read and write, for its share of copy speed.
void add_gpu(const std::string& name, const Setup& setup, std::int64_t bytes = 0);
/// Registers NAME/host: on the GPU, from host memory to host memory. The work itself waits.
void add_host_to_host(const std::string& name, const Setup& setup);
/// Registers NAME/cpu1 and NAME/cpu: on one thread and on all.
void add_cpu(const std::string& name, const Setup& setup);

/// At namespace scope: `const Cases cases([] { add_gpu(...); });`
struct Cases {
    explicit Cases(void (*add)()) noexcept;
};

}  // namespace windrow::bench
