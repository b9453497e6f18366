#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/recorder.hpp"
#include "primitives/clear.hpp"
#include "primitives/elements.hpp"
#include "primitives/inputs.hpp"
#include "primitives/reduce.hpp"
#include "primitives/scan.hpp"

namespace windrow::detail {
namespace {

/// The vec4s that a thread holds in registers.
constexpr std::int64_t scan_rows = 8;
constexpr std::int64_t scan_tile = primitive_threads * scan_rows * 4;
/// Half the threads look back at the tiles of a group, and half at the earlier groups.
constexpr std::int64_t group_tiles = primitive_threads / 2;
/// 2 MiB: about what an H100 scans while a tile loads. At 4 MiB, second reads miss its cache.
constexpr std::int64_t tiles_ahead = 64;
/// Up to this many tiles, each sums the earlier ones itself in less time than looking back takes.
constexpr std::int64_t few_scan_tiles = 8;

struct ScanParams {
    std::array<std::uint32_t, 4> block;
    std::uint32_t inclusive;
    std::uint32_t ahead;
    std::uint32_t groups_slot;
    std::uint32_t ticket_slot;
};

}  // namespace

Scan scan_gpu(gpu::Recorder& recorder, const Array& values, const ScanOptions& options,
              bool stall) {
    const Device device = values.device();
    const bool floats = values.dtype() == DType::f32;
    const gpu::Defines defines{{"TYPE", floats ? "f32" : "u32"},
                               {"ROWS", scan_rows},
                               {"GROUP_TILES", group_tiles},
                               {"STALL", stall ? 1 : 0}};
    const Kernel kernel = element_kernel(device, "primitives/scan.wgsl", "scan", defines);
    const std::vector<ElementBlock> parts =
        element_blocks(recorder, values, {.item_bytes = 4, .multiple = scan_tile});
    const std::int64_t all_tiles = ceil_div(capacity_elements(values), scan_tile);
    const bool looks_back = !floats && (all_tiles > few_scan_tiles || parts.size() > 1);
    const std::int64_t groups_slot = 2 * all_tiles;
    std::int64_t ticket_slot = groups_slot + (2 * ceil_div(all_tiles, group_tiles));

    // Looking back would add floats in an order that depends on timing. A single tile needs
    // neither.
    const Array prefixes =
        all_tiles > 1 && floats
            ? scan_gpu(recorder, reduce_tiles(recorder, values, Reduction::sum, scan_rows)).sums
            : Array::empty(device, DType::u32, {ticket_slot + std::ssize(parts)});
    if (looks_back) {
        clear_words_gpu(recorder, prefixes);
    }

    Scan result{.sums = empty_like(values, values.dtype()),
                .total = Array::empty(device, values.dtype(), {1})};
    for (const ElementBlock& block : parts) {
        const std::int64_t tiles = ceil_div(block.size(), scan_tile);
        const std::int64_t ahead = looks_back ? std::min<std::int64_t>(tiles, tiles_ahead) : 0;
        recorder.dispatch(kernel,
                          {block.count, block.quads_of(values), block.quads_of(result.sums),
                           result.total, prefixes},
                          tiles + ahead,
                          ScanParams{.block = block.params,
                                     .inclusive = options.inclusive,
                                     .ahead = as_u32(ahead),
                                     .groups_slot = as_u32(groups_slot),
                                     .ticket_slot = as_u32(ticket_slot++)});
    }
    return result;
}

}  // namespace windrow::detail
