// Times CUB on the cases of primitives_bench.cpp, in the same way: wall time a call, with several
// calls queued before each wait. CUB's scratch and output are allocated beforehand.
//
// Prints a JSON list of {"case": our case's name, "peer": "CUB", "seconds": [one for each
// repetition]}.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <functional>
#include <memory>
#include <random>
#include <vector>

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

Memory upload(const std::vector<std::uint32_t>& words) {
    Memory memory = allocate(words.size() * 4);
    check(cudaMemcpy(memory.get(), words.data(), words.size() * 4, cudaMemcpyHostToDevice));
    return memory;
}

void measure(const char* name, int exponent, const Call& call) {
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

    static const char* separator = "[";
    std::printf("%s\n{\"case\": \"%s 2^%d/gpu\", \"peer\": \"CUB\", \"seconds\": [", separator,
                name, exponent);
    separator = ",";
    for (int repetition = 0; repetition < repetitions; ++repetition) {
        std::printf("%s%.4g", repetition == 0 ? "" : ", ", seconds_per_call(calls));
    }
    std::printf("]}");
}

}  // namespace

int main() {
    std::vector<std::uint32_t> words(max_size);
    std::mt19937 random(1);
    std::generate(words.begin(), words.end(), std::ref(random));
    const Memory values = upload(words);
    std::generate(words.begin(), words.end(), [&] { return random() % 2; });
    const Memory flags = upload(words);
    const Memory output = allocate(words.size() * 4);
    const Memory count = allocate(4);

    const std::uint32_t* const in = values.get();
    std::uint32_t* const out = output.get();
    for (const int exponent : exponents) {
        const int size = 1 << exponent;
        measure("reduce", exponent, [&](void* scratch, std::size_t& bytes) {
            return cub::DeviceReduce::Sum(scratch, bytes, in, out, size);
        });
        measure("scan", exponent, [&](void* scratch, std::size_t& bytes) {
            return cub::DeviceScan::ExclusiveSum(scratch, bytes, in, out, size);
        });
        measure("compact", exponent, [&](void* scratch, std::size_t& bytes) {
            return cub::DeviceSelect::Flagged(scratch, bytes, in, flags.get(), out, count.get(),
                                              size);
        });
        measure("sort", exponent, [&](void* scratch, std::size_t& bytes) {
            return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, size);
        });
    }
    std::printf("\n]\n");
}
