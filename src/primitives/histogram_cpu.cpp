// Counting is scattered additions, which SIMD does not speed up.

#include <algorithm>
#include <mutex>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "primitives/histogram.hpp"
#include "primitives/keys.hpp"

namespace windrow::detail {
namespace {

/// Less is not worth waking a thread for.
constexpr std::int64_t min_run_size = 1 << 16;
/// A run has counts of its own, and needs this many values for each to repay adding them up.
constexpr std::int64_t values_per_bin = 4;

/// A value's bin, or `binning.bins` if it has none.
template <class T>
std::int64_t search_edges(T value, const Binning& binning) {
    const std::vector<std::uint32_t>& edges = binning.edges;
    const std::uint32_t key = ordered_key(value);
    if (key < edges.front() || key > binning.greatest_key) {
        return binning.bins;
    }
    const std::int64_t last = std::ssize(edges) - 1;
    const float place = (static_cast<float>(value) - binning.origin) * binning.scale;
    const auto guess =
        static_cast<std::int64_t>(place > 0 ? std::min(place, static_cast<float>(last)) : 0);
    if (edges[guess] <= key && (guess == last || key < edges[guess + 1])) {
        return guess;
    }
    return std::ranges::upper_bound(edges, key) - edges.begin() - 1;
}

/// `counts` has a last, spare bin for the values that have none.
template <class T>
void count_run(const std::byte* bytes, std::int64_t begin, std::int64_t end, const Binning& binning,
               std::uint32_t* counts) {
    const auto* const values = reinterpret_cast<const T*>(bytes);
    if (!binning.edges.empty()) {
        for (std::int64_t i = begin; i < end; ++i) {
            ++counts[search_edges(values[i], binning)];
        }
    } else if constexpr (std::is_integral_v<T>) {
        const auto bins = static_cast<std::uint32_t>(binning.bins);
        for (std::int64_t i = begin; i < end; ++i) {
            ++counts[std::min(static_cast<std::uint32_t>(values[i]), bins)];
        }
    }
}

auto* counter_for(DType dtype) {
    switch (dtype) {
        case DType::u8:
            return count_run<std::uint8_t>;
        case DType::u16:
            return count_run<std::uint16_t>;
        case DType::u32:
            return count_run<std::uint32_t>;
        case DType::i32:
            return count_run<std::int32_t>;
        default:
            return count_run<float>;
    }
}

}  // namespace

Array histogram_cpu(const Array& values, const Binning& binning) {
    const Device device = values.device();
    const std::int64_t size = capacity_elements(values);
    Array result = Array::zeros(device, DType::u32, {binning.bins});
    auto* const totals = host_data<std::uint32_t>(result);
    const std::int64_t run_size = std::max(
        {min_run_size, binning.bins * values_per_bin, ceil_div(size, cpu::thread_count(device))});
    std::mutex mutex;
    cpu::parallel_for(device, size, run_size, [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::uint32_t> counts(binning.bins + 1);
        counter_for(values.dtype())(host_bytes(values), begin, end, binning, counts.data());
        const std::scoped_lock lock(mutex);
        std::transform(totals, totals + binning.bins, counts.begin(), totals, std::plus());
    });
    return result;
}

}  // namespace windrow::detail
