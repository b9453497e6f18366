// Times CUB on the cases of primitives_bench.cpp, in the same way: wall time a call, with several
// calls queued before each wait. CUB's scratch and output are allocated beforehand.
//
//     windrow-cub-bench reduce|scan|compact|sort FOLDER
//
// It reports as windrow-bench does: JSON on standard output, and each result under FOLDER.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "../random_input.hpp"

namespace {

constexpr int exponents[] = {10, 13, 16, 20, 24, 27};
constexpr int max_size = 1 << 27;
constexpr int repetitions = 9;
constexpr double queued_seconds = 0.01;
constexpr double max_queued_calls = 256;

/// With no scratch, a CUB call only says how much it needs.
using Call = std::function<cudaError_t(void* scratch, std::size_t& bytes)>;
using Memory = std::unique_ptr<std::uint32_t, cudaError_t (*)(void*)>;

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "windrow-cub-bench: %s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

Memory allocate(std::size_t bytes) {
    std::uint32_t* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return {memory, cudaFree};
}

Memory upload(std::uint32_t (*word)(std::uint32_t)) {
    std::vector<std::uint32_t> words(max_size);
    for (std::uint32_t i = 0; i < max_size; ++i) {
        words[i] = word(i);
    }
    Memory memory = allocate(words.size() * 4);
    check(cudaMemcpy(memory.get(), words.data(), words.size() * 4, cudaMemcpyHostToDevice));
    return memory;
}

void save(const std::filesystem::path& folder, const std::uint32_t* result, std::size_t length) {
    std::vector<char> bytes(length * 4);
    check(cudaMemcpy(bytes.data(), result, bytes.size(), cudaMemcpyDeviceToHost));
    std::filesystem::create_directories(folder);
    std::ofstream(folder / "0.u32", std::ios::binary).write(bytes.data(), bytes.size());
}

/// Loads the GPU until its clock is up, as windrow-bench does after a pause.
void wake(const std::uint32_t* from, std::uint32_t* to) {
    using namespace std::chrono_literals;
    for (const auto end = std::chrono::steady_clock::now() + 1200ms;
         std::chrono::steady_clock::now() < end;) {
        check(cudaMemcpy(to, from, std::size_t{max_size} * 4, cudaMemcpyDeviceToDevice));
        check(cudaDeviceSynchronize());
    }
}

void measure(const std::string& name, const Call& call) {
    std::size_t bytes = 0;
    check(call(nullptr, bytes));
    const Memory scratch = allocate(std::max<std::size_t>(bytes, 1));
    const auto seconds_per_call = [&](int calls) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; ++i) {
            check(call(scratch.get(), bytes));
        }
        check(cudaDeviceSynchronize());
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
               calls;
    };
    seconds_per_call(1);
    const int calls =
        static_cast<int>(std::clamp(queued_seconds / seconds_per_call(1), 1.0, max_queued_calls));
    seconds_per_call(calls);

    static const char* separator = "";
    for (int repetition = 0; repetition < repetitions; ++repetition) {
        std::printf(R"(%s{"name": "%s", "run_type": "iteration", "real_time": %.4g})", separator,
                    name.c_str(), seconds_per_call(calls) * 1e3);
        separator = ",\n";
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) {
        std::fputs("usage: windrow-cub-bench reduce|scan|compact|sort FOLDER\n", stderr);
        return 2;
    }
    const std::string operation = argv[1];
    const Memory values = upload(windrow::bench::random_value);
    const Memory flags = upload(windrow::bench::random_flag);
    const Memory output = allocate(std::size_t{max_size} * 4);
    const Memory count = allocate(4);

    const std::uint32_t* const in = values.get();
    std::uint32_t* const out = output.get();
    const auto call_on = [&](int size) -> Call {
        return [&, size](void* scratch, std::size_t& bytes) {
            if (operation == "reduce") {
                return cub::DeviceReduce::Sum(scratch, bytes, in, out, size);
            }
            if (operation == "scan") {
                return cub::DeviceScan::ExclusiveSum(scratch, bytes, in, out, size);
            }
            if (operation == "compact") {
                return cub::DeviceSelect::Flagged(scratch, bytes, in, flags.get(), out, count.get(),
                                                  size);
            }
            return operation == "sort"
                       ? cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, size)
                       : cudaErrorInvalidValue;
        };
    };

    wake(in, out);
    std::printf(R"({"benchmarks": [)");
    for (const int exponent : exponents) {
        const int size = 1 << exponent;
        const std::string name = operation + " 2^" + std::to_string(exponent) + " vs CUB/gpu";
        measure(name, call_on(size));
        std::uint32_t length = operation == "reduce" ? 1 : size;
        if (operation == "compact") {
            check(cudaMemcpy(&length, count.get(), 4, cudaMemcpyDeviceToHost));
        }
        save(std::filesystem::path(argv[2]) / name, out, length);
    }
    std::printf("]}\n");
}
