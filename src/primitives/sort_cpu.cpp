// A radix sort. Large ranges are split by their highest digit, until the parts fit one core's cache
// and can be sorted there from the lowest digit up. The work is scattered stores, which SIMD does
// not speed up.

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <optional>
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
/// A smaller range is not worth sharing among threads.
constexpr std::int64_t least_split_size = 1 << 15;
/// A range this large does not stay in a core's cache.
constexpr std::int64_t uncached_size = 1 << 18;
/// Threads that scatter shorter runs fight over cache lines.
constexpr std::int64_t least_run_size = 1 << 13;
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
    std::uint32_t* keys;
    std::uint32_t* values;  ///< May be null.

    Columns operator+(std::int64_t offset) const {
        return {keys + offset, values != nullptr ? values + offset : nullptr};
    }
    bool operator==(const Columns&) const = default;
};

Columns columns_of(const Sorted& arrays) {
    return {host_data<std::uint32_t>(arrays.keys),
            arrays.values ? host_data<std::uint32_t>(arrays.values) : nullptr};
}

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
class RadixSort {
public:
    RadixSort(Device device, std::int64_t size)
        : device_(std::move(device)),
          threads_(cpu::thread_count(device_)),
          split_size_(threads_ == 1
                          ? uncached_size
                          : std::clamp(size / threads_, least_split_size, uncached_size)) {}

    /// Orders by the low `bits`, into `to`. `from` is only read, unless it is `to` or `spare`.
    void sort(Columns from, Columns to, Columns spare, std::int64_t size, int bits) const {
        while (size >= split_size_ && bits > 0) {
            const int shift = (bits - 1) / digit_bits * digit_bits;
            const Columns parts = from == spare ? to : spare;
            if (const auto starts = distribute(from, parts, size, digit_at(shift, bits))) {
                sort_parts(parts, to, spare, *starts, size, shift);
                return;
            }
            bits = shift;
        }
        for (int shift = 0; shift < bits && size > 1; shift += digit_bits) {
            // Where it can choose, it starts so that the last pass ends in `to`.
            const bool even_passes = ceil_div(bits - shift, digit_bits) % 2 == 0;
            const Columns target = from == to || (from != spare && even_passes) ? spare : to;
            if (distribute(from, target, size, digit_at(shift, bits))) {
                from = target;
            }
        }
        if (from != to) {
            cpu::parallel_copy(device_, to.keys, from.keys, size * 4);
            if (from.values != nullptr) {
                cpu::parallel_copy(device_, to.values, from.values, size * 4);
            }
        }
    }

private:
    static Digit<Key> digit_at(int shift, int bits) {
        return {shift, (1U << std::min(digit_bits, bits - shift)) - 1};
    }

    void sort_parts(Columns from, Columns to, Columns spare, const Tally& starts, std::int64_t size,
                    int bits) const {
        const auto parts = std::ssize(starts);
        cpu::parallel_for(device_, parts, 1, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t part = begin; part < end; ++part) {
                const std::int64_t start = starts[part];
                const std::int64_t stop = part + 1 < parts ? starts[part + 1] : size;
                sort(from + start, to + start, spare + start, stop - start, bits);
            }
        });
    }

    /// A stable sort by one digit, which returns where each of its values starts. If all keys share
    /// the digit, it moves and returns nothing.
    [[nodiscard]] std::optional<Tally> distribute(Columns from, Columns to, std::int64_t size,
                                                  Digit<Key> digit) const {
        const std::int64_t run_size =
            threads_ == 1 || size < split_size_
                ? size
                : std::max(least_run_size, ceil_div(size, threads_ * runs_per_thread));
        std::vector<Tally> runs(ceil_div(size, run_size));
        const auto for_each_run = [&](const auto& body) {
            cpu::parallel_for(device_, size, run_size, [&](std::int64_t begin, std::int64_t end) {
                for (std::int64_t i = begin; i < end; i += run_size) {
                    body(runs[i / run_size], i, std::min(i + run_size, end));
                }
            });
        };

        for_each_run([&](Tally& run, std::int64_t begin, std::int64_t end) {
            run = count_digits(from.keys, begin, end, digit);
        });
        std::int64_t like_first = 0;
        for (const Tally& run : runs) {
            like_first += run[digit(from.keys[0])];
        }
        if (like_first == size) {
            return std::nullopt;
        }
        counts_to_positions(runs);
        for_each_run([&](const Tally& run, std::int64_t begin, std::int64_t end) {
            scatter(from, to, begin, end, digit, run);
        });
        return runs.front();
    }

    Device device_;
    std::int64_t threads_;
    std::int64_t split_size_;
};

template <class Key>
Sorted radix_sort(const Sorted& input, int key_bits) {
    Sorted result = empty_like(input);
    const Sorted spare = empty_like(input);
    const std::int64_t size = input.keys.capacity();
    RadixSort<Key>(input.keys.device(), size)
        .sort(columns_of(input), columns_of(result), columns_of(spare), size, key_bits);
    return result;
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
