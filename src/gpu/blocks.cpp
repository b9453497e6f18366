#include "gpu/blocks.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/durations.hpp"

namespace windrow::detail::gpu {
namespace {

/// Shaders index bytes with i32.
constexpr std::int64_t most_bytes = (std::int64_t{1} << 31) - 256;
constexpr std::int64_t widest_load_bytes = 16;

}  // namespace

std::int64_t most_items(const Recorder& recorder, std::int64_t items, const Demand& demand) {
    const std::int64_t least =
        std::min(items, demand.reach.before + demand.multiple + demand.reach.after);
    recorder.require_fits_binding((least * demand.item_bytes) + demand.spare_bytes);
    const std::int64_t room = std::min(most_bytes, limits(recorder.device()).max_binding_bytes);
    std::int64_t most = (room - demand.spare_bytes) / demand.item_bytes;
    if (demand.item_seconds * static_cast<double>(most) > longest_dispatch_seconds) {
        most = static_cast<std::int64_t>(longest_dispatch_seconds / demand.item_seconds);
    }
    return std::max(most, least);
}

std::vector<Block> blocks(const Recorder& recorder, std::int64_t items, const Demand& demand) {
    return partition(items, most_items(recorder, items, demand), demand.reach, demand.multiple);
}

AlignedBinding bind_aligned(const Array& words, std::int64_t bytes, std::int64_t begin,
                            std::int64_t end) {
    const std::int64_t alignment = limits(words.device()).slice_alignment_bytes;
    const std::int64_t first = begin / alignment * alignment;
    return {byte_range(words, first * bytes, round_up((end - first) * bytes, widest_load_bytes),
                       DType::u32),
            as_u32(begin - first)};
}

std::int64_t alignment_spare(const Device& device, std::int64_t bytes) {
    return (limits(device).slice_alignment_bytes * bytes) + widest_load_bytes;
}

}  // namespace windrow::detail::gpu
