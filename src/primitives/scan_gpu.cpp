#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/shaders.hpp"
#include "primitives/inputs.hpp"
#include "primitives/reduce.hpp"
#include "primitives/scan.hpp"
#include "primitives/window.hpp"

namespace windrow::detail {
namespace {

/// The vec4s that a thread holds in registers.
constexpr std::int64_t scan_rows = 8;
constexpr std::int64_t scan_tile = primitive_threads * scan_rows * 4;
/// The GROUP_TILES of look_back.wgsl.
constexpr std::int64_t group_tiles = primitive_threads / 2;
/// 2 MiB: about what an H100 scans while a tile loads. At 4 MiB, second reads miss its cache.
constexpr std::int64_t tiles_ahead = 64;

struct ScanParams {
    std::array<std::uint32_t, 4> window;
    std::uint32_t inclusive;
    std::uint32_t ahead;
    std::uint32_t groups_slot;
    std::uint32_t ticket_slot;
};

}  // namespace

Scan scan_gpu(Batch& batch, const Array& values, const ScanOptions& options, bool stall) {
    const Device device = values.device();
    const bool floats = values.dtype() == DType::f32;
    const gpu::Defines defines{
        {"TYPE", floats ? "f32" : "u32"}, {"ROWS", scan_rows}, {"STALL", stall ? 1 : 0}};
    const Kernel kernel = gpu::builtin(device, "primitives/scan.wgsl", "scan", defines);
    const std::vector<Window> parts = windows(values, 4, scan_tile);
    const std::int64_t all_tiles = ceil_div(capacity_elements(values), scan_tile);
    const bool looks_back = all_tiles > 1 && !floats;
    const std::int64_t groups_slot = 2 * all_tiles;
    std::int64_t ticket_slot = groups_slot + (2 * ceil_div(all_tiles, group_tiles));

    // Looking back would add floats in an order that depends on timing. A single tile needs
    // neither.
    const Array prefixes =
        all_tiles > 1 && floats
            ? scan_gpu(batch, reduce_tiles(batch, values, Reduction::sum, scan_rows)).sums
            : Array::empty(device, DType::u32, {ticket_slot + std::ssize(parts)});
    if (looks_back) {
        batch.dispatch(gpu::builtin(device, "primitives/scan.wgsl", "clear_board", defines),
                       {prefixes},
                       gpu::spread(device, ceil_div(prefixes.capacity(), primitive_threads)));
    }

    Scan result{.sums = empty_like(values, values.dtype()),
                .total = Array::empty(device, values.dtype(), {1})};
    for (const Window& window : parts) {
        const std::int64_t tiles = ceil_div(window.size, scan_tile);
        const std::int64_t ahead = looks_back ? std::min<std::int64_t>(tiles, tiles_ahead) : 0;
        batch.dispatch(kernel,
                       {window.count, window.quads_of(values), window.quads_of(result.sums),
                        result.total, prefixes},
                       gpu::spread(device, tiles + ahead),
                       ScanParams{.window = window.params,
                                  .inclusive = options.inclusive,
                                  .ahead = static_cast<std::uint32_t>(ahead),
                                  .groups_slot = static_cast<std::uint32_t>(groups_slot),
                                  .ticket_slot = static_cast<std::uint32_t>(ticket_slot++)});
    }
    return result;
}

}  // namespace windrow::detail
