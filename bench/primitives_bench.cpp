// The primitives on u32, beside the standard library's algorithms on as many threads. A peer's case
// is named "CASE vs PEER". CUB's side is in cub/.

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <execution>
#include <memory>
#include <numeric>
#include <random>
#include <windrow/windrow.hpp>

#include "core/fail.hpp"
#include "support.hpp"

namespace windrow::bench {
namespace {

using Words = std::vector<std::uint32_t>;

/// Sizes as powers of two. The last is only for the GPU.
constexpr std::array exponents{10, 13, 16, 20, 24, 27};

/// Random values, and flags that keep half of them.
struct Input {
    explicit Input(std::int64_t size, unsigned seed = 1) : values(size), flags(size) {
        std::mt19937_64 random(seed);
        for (std::int64_t i = 0; i < size; ++i) {
            const std::uint64_t bits = random();
            values[i] = static_cast<std::uint32_t>(bits);
            flags[i] = static_cast<std::uint32_t>(bits >> 63);
        }
    }

    Words values;
    Words flags;
};

struct Primitive {
    const char* name;
    std::int64_t bytes_per_element;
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
        {"reduce", 4, [](const Array& values, const Array&) { return reduce(values); },
         with_policy([](auto policy, const Input& in, Words& out) {
             out[0] = std::reduce(policy, in.values.begin(), in.values.end());
             return 1;
         })},
        {"scan", 8, [](const Array& values, const Array&) { return exclusive_scan(values); },
         with_policy([](auto policy, const Input& in, Words& out) {
             std::exclusive_scan(policy, in.values.begin(), in.values.end(), out.begin(), 0U);
             return std::ssize(out);
         })},
        {"compact", 10,
         [](const Array& values, const Array& flags) { return compact(values, flags); },
         with_policy([](auto policy, const Input& in, Words& out) {
             const auto flagged = [first = in.values.data(),
                                   flags = in.flags.data()](const std::uint32_t& value) {
                 return flags[&value - first] != 0;
             };
             return std::copy_if(policy, in.values.begin(), in.values.end(), out.begin(), flagged) -
                    out.begin();
         })},
        {"sort", 8, [](const Array& values, const Array&) { return sort(values); },
         with_policy([](auto policy, const Input& in, Words& out) {
             std::copy(policy, in.values.begin(), in.values.end(), out.begin());
             std::sort(policy, out.begin(), out.end());
             return std::ssize(out);
         })},
        {"add", 12, [](const Array& values, const Array& flags) { return add(values, flags); },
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
        const Array values = upload(device, input.values);
        const Array flags = upload(device, input.flags);
        Words expected(size);
        expected.resize(primitive.standard(true, input, expected));
        if (primitive.ours(values, flags).read<std::uint32_t>() != expected) {
            detail::fail(ErrorCode::internal, primitive.name, " gave a wrong result");
        }
        return [=] { primitive.ours(values, flags); };
    };
}

Setup standard(const Primitive& primitive, std::int64_t size) {
    return [=](const Device& device) {
        const int threads = device.info().threads;
        return [=, arena = std::make_shared<tbb::task_arena>(threads), input = Input(size),
                output = Words(size)]() mutable {
            if (threads == 1) {
                primitive.standard(false, input, output);
            } else {
                arena->execute([&] { primitive.standard(true, input, output); });
            }
        };
    };
}

/// The ceiling for everything else. A kernel, because WebGPU's own buffer copy can be far slower.
Setup device_copy(std::int64_t size) {
    return [=](const Device& device) {
        return [source = upload(device, Input(size).values)] { cast(source, DType::u32); };
    };
}

Setup byte_histogram(std::int64_t size) {
    return [=](const Device& device) {
        return [bytes = upload(device, Input(size / 4).values).reinterpret(DType::u8)] {
            histogram(bytes);
        };
    };
}

void add_cases() {
    for (const int exponent : exponents) {
        const std::int64_t size = std::int64_t{1} << exponent;
        const std::string suffix = " 2^" + std::to_string(exponent);
        const bool on_cpu = exponent != exponents.back();
        add_gpu("copy" + suffix, device_copy(size), 8 * size);
        add_gpu("histogram of bytes" + suffix, byte_histogram(size), size);
        if (on_cpu) {
            add_cpu("histogram of bytes" + suffix, byte_histogram(size));
        }
        for (const Primitive& primitive : primitives()) {
            const std::string name = primitive.name + suffix;
            add_gpu(name, ours(primitive, size), primitive.bytes_per_element * size);
            if (on_cpu) {
                add_cpu(name, ours(primitive, size));
                add_cpu(name + " vs std", standard(primitive, size));
            }
        }
    }
}

const Cases cases(add_cases);

}  // namespace
}  // namespace windrow::bench
