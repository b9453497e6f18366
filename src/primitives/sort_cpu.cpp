// A least-significant-digit radix sort. Its work is scattered stores, which SIMD does not speed up.

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "primitives/keys.hpp"
#include "primitives/sort.hpp"

namespace windrow::detail {
namespace {

constexpr int digit_bits = 8;
/// Less is not worth waking a thread for, eight times over.
constexpr std::int64_t min_run_size = 1 << 13;
/// More runs than threads, so that a slow thread holds up little.
constexpr std::int64_t runs_per_thread = 4;

/// For each digit: first a run's count, and then its next position in the output.
using Tally = std::array<std::uint32_t, 1 << digit_bits>;

template <class Key>
struct Digit {
    int shift;
    std::uint32_t mask;

    std::uint32_t operator()(std::uint32_t bits) const {
        return (ordered_key(std::bit_cast<Key>(bits)) >> shift) & mask;
    }
};

struct Columns {
    explicit Columns(const Sorted& arrays)
        : keys(host_data<std::uint32_t>(arrays.keys)),
          values(arrays.values ? host_data<std::uint32_t>(arrays.values) : nullptr) {}

    std::uint32_t* keys;
    std::uint32_t* values;
};

template <class Key>
Tally count_digits(const std::uint32_t* keys, std::int64_t begin, std::int64_t end,
                   Digit<Key> digit) {
    Tally counts{};
    HWY_UNROLL(4)
    for (std::int64_t i = begin; i < end; ++i) {
        ++counts[digit(keys[i])];
    }
    return counts;
}

void counts_to_positions(std::vector<Tally>& runs) {
    std::uint32_t position = 0;
    for (std::size_t digit = 0; digit < runs.front().size(); ++digit) {
        for (Tally& run : runs) {
            position += std::exchange(run[digit], position);
        }
    }
}

/// No hardware prefetcher follows 256 streams, so each store asks for its stream's next cache line.
void store(std::uint32_t* place, std::uint32_t word) {
    constexpr std::uintptr_t cache_line = 64;
    const std::uintptr_t next_line = reinterpret_cast<std::uintptr_t>(place) + cache_line;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not run past its array's end.
    hwy::Prefetch(reinterpret_cast<const char*>(next_line));
    *place = word;
}

template <class Key>
void scatter(Columns from, Columns to, std::int64_t begin, std::int64_t end, Digit<Key> digit,
             Tally positions) {
    HWY_UNROLL(4)
    for (std::int64_t i = begin; i < end; ++i) {
        const std::uint32_t key = from.keys[i];
        const std::uint32_t position = positions[digit(key)]++;
        store(to.keys + position, key);
        if (from.values != nullptr) {
            store(to.values + position, from.values[i]);
        }
    }
}

template <class Key>
Sorted radix_sort(const Sorted& input, int key_bits) {
    const Device device = input.keys.device();
    const std::int64_t size = input.keys.capacity();
    const std::int64_t threads = cpu::thread_count(device);
    const std::int64_t run_size =
        threads == 1 ? size : std::max(min_run_size, ceil_div(size, threads * runs_per_thread));
    std::vector<Tally> runs(ceil_div(size, run_size));
    const auto for_each_run = [&](const auto& body) {
        cpu::parallel_for(device, size, run_size, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t i = begin; i < end; i += run_size) {
                body(runs[i / run_size], i, std::min(i + run_size, end));
            }
        });
    };

    std::array<Sorted, 2> buffers;
    const Sorted* source = &input;
    for (int shift = 0; shift < key_bits; shift += digit_bits) {
        const Digit<Key> digit{shift, (1U << std::min(digit_bits, key_bits - shift)) - 1};
        const Columns from(*source);
        for_each_run([&](Tally& run, std::int64_t begin, std::int64_t end) {
            run = count_digits(from.keys, begin, end, digit);
        });

        // A digit that all keys share moves nothing. One pass must run, to copy the input.
        std::int64_t like_first = 0;
        for (const Tally& run : runs) {
            like_first += run[digit(from.keys[0])];
        }
        if (like_first == size && source != &input) {
            continue;
        }

        counts_to_positions(runs);
        Sorted& target = buffers[source == buffers.data() ? 1 : 0];
        if (!target.keys) {
            target = empty_like(input);
        }
        const Columns to(target);
        for_each_run([&](const Tally& run, std::int64_t begin, std::int64_t end) {
            scatter(from, to, begin, end, digit, run);
        });
        source = &target;
    }
    return *source;
}

}  // namespace

Sorted sort_cpu(const Sorted& input, int key_bits) {
    switch (input.keys.dtype()) {
        case DType::f32:
            return radix_sort<float>(input, key_bits);
        case DType::i32:
            return radix_sort<std::int32_t>(input, key_bits);
        default:
            return radix_sort<std::uint32_t>(input, key_bits);
    }
}

}  // namespace windrow::detail
