// The primitives on u32, beside the standard library's algorithms on as many threads. CUB's side
// is in cub/.

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <execution>
#include <memory>
#include <numeric>
#include <utility>
#include <windrow/windrow.hpp>

#include "random_input.hpp"
#include "support.hpp"

namespace windrow::bench {
namespace {

using Words = std::vector<std::uint32_t>;

/// Sizes as powers of two.
constexpr std::array exponents{10, 13, 16, 20, 24, 27};
constexpr int largest_on_gpu = 27;
constexpr int largest_on_cpu = 24;

/// Random values, and flags that keep half of them.
struct Input {
    explicit Input(std::int64_t size) : values(size), flags(size) {
        for (std::uint32_t i = 0; i < size; ++i) {
            values[i] = random_value(i);
            flags[i] = random_flag(i);
        }
    }

    Words values;
    Words flags;
};

struct Primitive {
    const char* name;
    std::int64_t bytes_per_element;
    bool every_size;
    Array (*ours)(const Array& values, const Array& flags);
    /// Fills the start of the output, and returns the result's length.
    std::function<std::int64_t(bool parallel, const Input&, Words& output)> standard;
};

/// One thread gets the serial algorithm, which is the faster there.
template <class Algorithm>
auto with_policy(Algorithm algorithm) {
    return [algorithm](bool parallel, const Input& input, Words& output) -> std::int64_t {
        return parallel ? algorithm(std::execution::par_unseq, input, output)
                        : algorithm(std::execution::unseq, input, output);
    };
}

std::vector<Primitive> primitives() {
    return {
        {"reduce", 4, true, [](const Array& values, const Array&) { return reduce(values); },
         with_policy([](auto policy, const Input& in, Words& out) {
             out[0] = std::reduce(policy, in.values.begin(), in.values.end());
             return 1;
         })},
        {"scan", 8, true, [](const Array& values, const Array&) { return exclusive_scan(values); },
         with_policy([](auto policy, const Input& in, Words& out) {
             std::exclusive_scan(policy, in.values.begin(), in.values.end(), out.begin(), 0U);
             return std::ssize(out);
         })},
        {"compact", 10, true,
         [](const Array& values, const Array& flags) { return compact(values, flags); },
         with_policy([](auto policy, const Input& in, Words& out) {
             const auto flagged = [first = in.values.data(),
                                   flags = in.flags.data()](const std::uint32_t& value) {
                 return flags[&value - first] != 0;
             };
             return std::copy_if(policy, in.values.begin(), in.values.end(), out.begin(), flagged) -
                    out.begin();
         })},
        {"sort", 8, true, [](const Array& values, const Array&) { return sort(values); },
         with_policy([](auto policy, const Input& in, Words& out) {
             std::copy(policy, in.values.begin(), in.values.end(), out.begin());
             std::sort(policy, out.begin(), out.end());
             return std::ssize(out);
         })},
        {"add", 12, false,
         [](const Array& values, const Array& flags) { return add(values, flags); },
         with_policy([](auto policy, const Input& in, Words& out) {
             std::transform(policy, in.values.begin(), in.values.end(), in.flags.begin(),
                            out.begin(), std::plus());
             return std::ssize(out);
         })},
    };
}

Setup ours(const Primitive& primitive, std::int64_t size) {
    return [=](const Device& device) {
        const Input input(size);
        return [=, values = upload(device, input.values), flags = upload(device, input.flags)] {
            return primitive.ours(values, flags);
        };
    };
}

Setup standard(const Primitive& primitive, std::int64_t size) {
    return [=](const Device& device) {
        const int threads = device.info().threads;
        // Wrapping the output takes as long as a small reduce, so only the first call does it.
        return [=, arena = std::make_shared<tbb::task_arena>(threads), input = Input(size),
                output = Words(size), first = true]() mutable {
            const std::int64_t length =
                threads == 1
                    ? primitive.standard(false, input, output)
                    : arena->execute([&] { return primitive.standard(true, input, output); });
            return std::exchange(first, false) ? wrap(device, std::span(output).first(length))
                                               : Array();
        };
    };
}

/// The ceiling for everything else. A kernel, because WebGPU's own buffer copy can be far slower.
Setup device_copy(std::int64_t size) {
    return [=](const Device& device) {
        return [source = upload(device, Input(size).values)] { return cast(source, DType::u32); };
    };
}

Setup byte_histogram(std::int64_t size) {
    return [=](const Device& device) {
        return [bytes = upload(device, Input(size / 4).values).reinterpret(DType::u8)] {
            return histogram(bytes);
        };
    };
}

std::string sized(const std::string& name, int exponent) {
    return name + " 2^" + std::to_string(exponent);
}

void add_cases() {
    constexpr std::int64_t most = std::int64_t{1} << largest_on_gpu;
    add_gpu(sized("copy", largest_on_gpu), device_copy(most), 8 * most);
    for (const Primitive& primitive : primitives()) {
        for (const int exponent : exponents) {
            const std::int64_t size = std::int64_t{1} << exponent;
            if (primitive.every_size || exponent == largest_on_gpu) {
                add_gpu(sized(primitive.name, exponent), ours(primitive, size),
                        primitive.bytes_per_element * size);
            }
        }
        for (const int exponent : {10, 20, largest_on_cpu}) {
            const std::int64_t size = std::int64_t{1} << exponent;
            const std::string name = sized(primitive.name, exponent);
            if (primitive.every_size || exponent == largest_on_cpu) {
                add_cpu(name, ours(primitive, size));
                // std::sort takes seconds there.
                const bool slow = name == sized("sort", largest_on_cpu);
                add_cpu(name + " vs std", standard(primitive, size), slow ? 1 : 0);
            }
        }
    }
    add_gpu(sized("histogram of bytes", largest_on_gpu), byte_histogram(most), most);
    add_cpu(sized("histogram of bytes", largest_on_cpu), byte_histogram(1 << largest_on_cpu));
}

const Cases cases(add_cases);

}  // namespace
}  // namespace windrow::bench
