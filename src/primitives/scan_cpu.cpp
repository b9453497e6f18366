#include <algorithm>
#include <atomic>
#include <thread>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "primitives/inputs.hpp"
#include "primitives/reduce.hpp"
#include "primitives/scan.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "primitives/scan_cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Of at most eight lanes. Shuffles are cheapest within a block of four.
template <class D>
HWY_INLINE hn::Vec<D> scan_lanes([[maybe_unused]] D d, hn::Vec<D> v) {
#if HWY_TARGET != HWY_SCALAR
    v = hn::Add(v, hn::ShiftLeftLanes<1>(d, v));
    v = hn::Add(v, hn::ShiftLeftLanes<2>(d, v));
    if constexpr (hn::MaxLanes(D()) > 4) {
        v = hn::Add(v, hn::SlideUpBlocks<1>(d, hn::Broadcast<3>(v)));
    }
#endif
    return v;
}

/// Writes `offset` plus the running sums to aligned memory, and returns the sum without the offset.
template <class T>
T scan_run(const T* values, T* sums, std::int64_t size, T offset, bool inclusive, bool stream) {
    const hn::CappedTag<T, 8> d;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
    const auto last_lane = hn::IndicesFromVec(
        d, hn::Set(hn::RebindToSigned<decltype(d)>(), static_cast<std::int32_t>(lanes - 1)));
    const auto offsets = hn::Set(d, offset);
    auto carry = hn::Zero(d);
    const auto advance = [&](auto loaded) HWY_ATTR {
        const auto running = scan_lanes(d, loaded);
        // Subtracting is cheaper than sliding, but not exact in floats.
        const auto before = hwy::IsFloat<T>() ? hn::Slide1Up(d, running) : hn::Sub(running, loaded);
        const auto local = hn::Add(carry, inclusive ? running : before);
        carry = hn::Add(carry, hn::TableLookupLanes(running, last_lane));
        return hn::Add(offsets, local);
    };

    std::int64_t i = 0;
    for (; i + lanes <= size; i += lanes) {
        const auto result = advance(hn::LoadU(d, values + i));
        if (stream) {
            hn::Stream(result, d, sums + i);
        } else {
            hn::Store(result, d, sums + i);
        }
    }
    if (i < size) {
        hn::StoreN(advance(hn::LoadN(d, values + i, size - i)), d, sums + i, size - i);
    }
    return hn::GetLane(carry);
}

/// Scans on from `offset`, and returns the last inclusive sum.
template <class T>
T scan_block(const T* values, T* sums, std::int64_t size, RunningSum<T> offset, bool inclusive,
             bool stream) {
    const std::int64_t run = hwy::IsFloat<T>() ? float_run : size;
    T last = 0;
    for (std::int64_t i = 0; i < size; i += run) {
        const auto start = static_cast<T>(offset);
        const T sum =
            scan_run(values + i, sums + i, std::min(run, size - i), start, inclusive, stream);
        last = start + sum;
        offset += sum;
    }
    if (stream) {
        hwy::FlushStream();
    }
    return last;
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {
namespace {

/// 128 KiB, which stays in a core's cache between being summed and being scanned.
constexpr std::int64_t block_size = 1 << 15;
/// A thread must have this many blocks to repay waking it.
constexpr std::int64_t blocks_per_thread = 2;

// As on the GPU, threads claim blocks in order and pass the running sum along, so that memory is
// read once. A thread waits only for blocks that another has already started.
template <class T>
Scan scan_blocks(const Array& values, bool inclusive) {
    HWY_EXPORT_T(Table, scan_block<T>);
    const Device device = values.device();
    Scan result{.sums = empty_like(values, values.dtype()),
                .total = Array::empty(device, values.dtype(), {1})};
    const T* const input = host_data<T>(values);
    T* const sums = host_data<T>(result.sums);
    T& total = *host_data<T>(result.total);
    const std::int64_t size = capacity_elements(values);
    const bool stream = capacity_bytes(values) >= stream_from_bytes;
    const std::int64_t blocks = ceil_div(size, block_size);
    const std::int64_t threads =
        std::clamp<std::int64_t>(blocks / blocks_per_thread, 1, cpu::thread_count(device));

    RunningSum<T> running = 0;
    // Floats keep to the blocks even on one thread, so that their sums do not depend on threads.
    if (blocks == 1 || (threads == 1 && std::is_integral_v<T>)) {
        total = HWY_DYNAMIC_DISPATCH_T(Table)(input, sums, size, running, inclusive, stream);
        return result;
    }

    std::atomic<std::int64_t> claimed = 0;
    std::atomic<std::int64_t> summed = 0;
    cpu::parallel_for(device, threads, 1, [&](std::int64_t, std::int64_t) {
        for (std::int64_t block = claimed++; block < blocks; block = claimed++) {
            const std::int64_t first = block * block_size;
            const std::int64_t length = std::min(block_size, size - first);
            const auto own = sum_of(input + first, length);
            while (summed.load(std::memory_order_acquire) != block) {
                std::this_thread::yield();
            }
            const auto offset = running;
            running += own;
            summed.store(block + 1, std::memory_order_release);

            const T last = HWY_DYNAMIC_DISPATCH_T(Table)(input + first, sums + first, length,
                                                         offset, inclusive, stream);
            if (block == blocks - 1) {
                total = last;
            }
        }
    });
    return result;
}

}  // namespace

Scan scan_cpu(const Array& values, const ScanOptions& options) {
    return values.dtype() == DType::f32 ? scan_blocks<float>(values, options.inclusive)
                                        : scan_blocks<std::uint32_t>(values, options.inclusive);
}

}  // namespace windrow::detail
#endif
