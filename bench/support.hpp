#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>
#include <variant>
#include <vector>
#include <windrow/image.hpp>

namespace windrow::bench {

/// The 3840x2160 RGB photo in the binary PPM file that WINDROW_BENCH_PICTURE names.
ImageView picture();

/// What a call made. That of a case's first call is saved, outside the timing, in the folder that
/// WINDROW_BENCH_RESULTS names, as NAME/PLACE/INDEX.DTYPE. operations/ holds the checks.
using Result = std::variant<Array, Image, std::vector<Array>>;
using Work = std::function<Result()>;
/// Returns the work to time. What it does before that is set-up, and is not timed.
using Setup = std::function<Work(const Device&)>;

/// Registers NAME/gpu: the wall time of a call with its data already on the GPU. Several calls are
/// queued before each wait. With WINDROW_BENCH_PROFILE set, it also prints each kernel's time.
/// `bytes` is the least that the work must read and write, for its share of copy speed.
void add_gpu(const std::string& name, const Setup& setup, std::int64_t bytes = 0);
/// Registers NAME/host: on the GPU, from host memory to host memory, with a wait after each call.
void add_host_to_host(const std::string& name, const Setup& setup);
/// Registers NAME/first: opening the GPU, the set-up and one call. It needs a process of its own.
void add_first_call(const std::string& name, const Setup& setup);
/// Registers NAME/cpu1 and NAME/cpu: on one thread and on all. A peer is named "NAME vs PEER".
void add_cpu(const std::string& name, const Setup& setup, int repetitions = 0);

/// Waits for the array, and leaves it in the memory that the device transferred it to.
Array read_in_place(const Array& array);

/// At namespace scope: `const Cases cases([] { add_gpu(...); });`
struct Cases {
    explicit Cases(void (*add)()) noexcept;
};

}  // namespace windrow::bench
