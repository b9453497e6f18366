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

struct ScanParams {
    std::array<std::uint32_t, 4> window;
    std::uint32_t inclusive;
    std::uint32_t single_tile;
    std::array<std::uint32_t, 2> padding;
};

/// The memory from which tiles learn the sum of all before them. A single tile does not use it.
Array tile_prefixes(Batch& batch, const Array& values, std::int64_t tiles) {
    // Looking back would add floats in an order that depends on timing.
    if (values.dtype() == DType::f32 && tiles > 1) {
        return scan_gpu(batch, reduce_tiles(batch, values, Reduction::sum, scan_rows)).sums;
    }
    Array board = Array::empty(values.device(), DType::u32, {2 * (tiles + 1)});
    if (tiles > 1) {
        gpu::clear(batch, board);
    }
    return board;
}

}  // namespace

Scan scan_gpu(Batch& batch, const Array& values, const ScanOptions& options, bool stall) {
    const Device device = values.device();
    const Kernel kernel = gpu::builtin(device, "primitives/scan.wgsl", "scan",
                                       {{"TYPE", values.dtype() == DType::f32 ? "f32" : "u32"},
                                        {"ROWS", scan_rows},
                                        {"STALL", stall ? 1 : 0}});
    const std::int64_t tiles = ceil_div(capacity_elements(values), scan_tile);
    const Array prefixes = tile_prefixes(batch, values, tiles);
    Scan result{.sums = empty_like(values, values.dtype()),
                .total = Array::empty(device, values.dtype(), {1})};
    for (const Window& window : windows(values, 4, scan_tile)) {
        batch.dispatch(kernel,
                       {window.count, window.quads_of(values), window.quads_of(result.sums),
                        result.total, prefixes},
                       gpu::spread(device, ceil_div(window.size, scan_tile)),
                       ScanParams{.window = window.params,
                                  .inclusive = options.inclusive,
                                  .single_tile = tiles == 1});
    }
    return result;
}

}  // namespace windrow::detail
