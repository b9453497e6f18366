#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/shaders.hpp"
#include "primitives/reduce.hpp"
#include "primitives/window.hpp"

namespace windrow::detail {
namespace {

/// Tiles of 16,384 elements, so that two levels reach 2^28.
constexpr std::int64_t reduce_rows = 16;

struct ReduceParams {
    std::array<std::uint32_t, 4> window;
};

std::string_view name_of(Reduction reduction) {
    if (reduction == Reduction::sum) {
        return "total";
    }
    return reduction == Reduction::min ? "least" : "greatest";
}

}  // namespace

Array reduce_tiles(Batch& batch, const Array& values, Reduction reduction, std::int64_t rows) {
    const Device device = values.device();
    const bool wraps = reduction == Reduction::sum && values.dtype() == DType::i32;
    const Kernel kernel =
        gpu::builtin(device, "primitives/reduce.wgsl", "reduce",
                     {{"TYPE", windrow::name_of(wraps ? DType::u32 : values.dtype())},
                      {"RESULT", name_of(reduction)},
                      {"ROWS", rows}});
    const std::int64_t tile = primitive_threads * rows * 4;
    Array results =
        Array::empty(device, values.dtype(), {ceil_div(capacity_elements(values), tile)});
    for (const Window& window : windows(values, 4, tile)) {
        batch.dispatch(kernel, {window.count, window.quads_of(values), results},
                       gpu::spread(device, ceil_div(window.size, tile)),
                       ReduceParams{window.params});
    }
    return results;
}

Array reduce_gpu(const Array& values, Reduction reduction) {
    Batch batch(values.device(), "reduce");
    Array results = reduce_tiles(batch, values, reduction, reduce_rows);
    while (results.capacity() > 1) {
        results = reduce_tiles(batch, results, reduction, reduce_rows);
    }
    gpu::submit_soon(batch);
    return results;
}

}  // namespace windrow::detail
