#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "primitives/compact.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "primitives/compact_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Turns each 32 flags into a word of marks, and returns how many are set.
template <class Flag>
std::int64_t mark(const Flag* flags, std::int64_t size, std::uint32_t* marks) {
    const hn::CappedTag<Flag, 32> d;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
    std::int64_t count = 0;
    for (std::int64_t first = 0; first < size; first += 32) {
        std::uint32_t word = 0;
        if (first + 32 <= size) {
            for (std::int64_t i = 0; i < 32; i += lanes) {
                std::uint64_t bits = 0;
                hn::StoreMaskBits(d, hn::Ne(hn::LoadU(d, flags + first + i), hn::Zero(d)),
                                  reinterpret_cast<std::uint8_t*>(&bits));
                word |= static_cast<std::uint32_t>(bits << i);
            }
        } else {
            for (std::int64_t i = first; i < size; ++i) {
                word |= (flags[i] != 0 ? 1U : 0U) << (i - first);
            }
        }
        marks[first / 32] = word;
        count += std::popcount(word);
    }
    return count;
}

/// Writes the `count` marked entries of 4 bytes from `first` on, or with no values their positions.
void pack_words(const std::uint32_t* marks, const std::byte* values, std::int64_t first,
                std::int64_t count, std::byte* output) {
    const hn::CappedTag<std::uint32_t, 32> d;
    const hn::Repartition<std::uint8_t, decltype(d)> bytes;  // Entries of u8 may be unaligned.
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
    auto* out = reinterpret_cast<std::uint32_t*>(output);
    const std::uint32_t* const end = out + count;
    // Below this many marks in a word, visiting each costs less than compressing all 32.
    constexpr int dense = 4;
    for (; out < end; first += 32) {
        std::uint32_t word = marks[first / 32];
        // Whole vectors are loaded and stored, so the last entries also go one at a time.
        if (std::popcount(word) < dense || end - out < 32) {
            for (; word != 0; word &= word - 1, ++out) {
                *out = static_cast<std::uint32_t>(first + std::countr_zero(word));
                if (values != nullptr) {
                    std::memcpy(out, values + (std::int64_t{*out} * 4), 4);
                }
            }
            continue;
        }
        const auto* const source = reinterpret_cast<const std::uint8_t*>(values);
        for (std::int64_t i = 0; i < 32; i += lanes) {
            const std::uint64_t bits = word >> i;
            const auto entries = values == nullptr
                                     ? hn::Iota(d, static_cast<std::uint32_t>(first + i))
                                     : hn::BitCast(d, hn::LoadU(bytes, source + ((first + i) * 4)));
            out += hn::CompressBitsStore(entries, reinterpret_cast<const std::uint8_t*>(&bits), d,
                                         out);
        }
    }
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "Mask bits are read as integers.");

/// Less is not worth waking a thread for.
constexpr std::int64_t block_size = 1 << 15;

HWY_EXPORT(pack_words);

template <std::int64_t bytes>
void pack_wide(const std::uint32_t* marks, const std::byte* values, std::int64_t first,
               std::int64_t count, std::byte* output) {
    for (const std::byte* const end = output + (count * bytes); output < end; first += 32) {
        for (std::uint32_t word = marks[first / 32]; word != 0; word &= word - 1, output += bytes) {
            std::memcpy(output, values + ((first + std::countr_zero(word)) * bytes), bytes);
        }
    }
}

auto* packer_for(std::int64_t entry_bytes) {
    if (entry_bytes == 4) {
        return HWY_DYNAMIC_POINTER(pack_words);
    }
    if (entry_bytes == 8) {
        return &pack_wide<8>;
    }
    return entry_bytes == 12 ? &pack_wide<12> : &pack_wide<16>;
}

template <class Flag>
std::int64_t pack(const Compaction& job) {
    HWY_EXPORT_T(Mark, mark<Flag>);
    const Device device = job.flags.device();
    const std::int64_t size = capacity_elements(job.flags);
    const Flag* const flags = host_data<Flag>(job.flags);
    const Array scratch = Array::empty(device, DType::u32, {ceil_div(size, 32)});
    auto* const marks = host_data<std::uint32_t>(scratch);

    std::vector<std::int64_t> starts(ceil_div(size, block_size) + 1);
    cpu::parallel_for(device, size, block_size, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; i += block_size) {
            starts[(i / block_size) + 1] = HWY_DYNAMIC_DISPATCH_T(Mark)(
                flags + i, std::min(block_size, end - i), marks + (i / 32));
        }
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    auto* const packer = packer_for(job.entry_bytes);
    const std::byte* const values = job.values ? host_bytes(job.values) : nullptr;
    std::byte* const output = host_bytes(job.output);
    cpu::parallel_for(device, size, block_size, [&](std::int64_t begin, std::int64_t end) {
        const std::int64_t start = starts[begin / block_size];
        packer(marks, values, begin, starts[ceil_div(end, block_size)] - start,
               output + (start * job.entry_bytes));
    });
    return starts.back();
}

template <class Flag>
std::int64_t place(const Compaction& job) {
    const std::int64_t size = capacity_elements(job.flags);
    const std::int64_t capacity = job.output.capacity();
    const std::int64_t bytes = job.entry_bytes;
    const Flag* const flags = host_data<Flag>(job.flags);
    const auto* const offsets = host_data<std::uint32_t>(job.offsets);
    const std::byte* const values = job.values ? host_bytes(job.values) : nullptr;
    std::byte* const output = host_bytes(job.output);
    const auto place_range = [=](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
            if (flags[i] == 0 || offsets[i] >= capacity) {
                continue;
            }
            const auto position = static_cast<std::uint32_t>(i);
            const auto* const entry = values != nullptr
                                          ? values + (i * bytes)
                                          : reinterpret_cast<const std::byte*>(&position);
            for (std::int64_t byte = 0; byte < bytes; byte += 4) {
                std::memcpy(output + (offsets[i] * bytes) + byte, entry + byte, 4);
            }
        }
    };
    cpu::parallel_for(job.flags.device(), size, block_size, place_range);
    return std::min(capacity, std::int64_t{offsets[size - 1]} + (flags[size - 1] != 0 ? 1 : 0));
}

template <class Flag>
std::int64_t compact_by(const Compaction& job) {
    return job.offsets ? place<Flag>(job) : pack<Flag>(job);
}

}  // namespace

Array compact_cpu(const Compaction& job) {
    Array kept = Array::empty(job.flags.device(), DType::u32, {1});
    *host_data<std::uint32_t>(kept) = job.flags.dtype() == DType::u8
                                          ? compact_by<std::uint8_t>(job)
                                          : compact_by<std::uint32_t>(job);
    return kept;
}

}  // namespace windrow::detail
#endif
