#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/recorder.hpp"
#include "primitives/elements.hpp"
#include "primitives/reduce.hpp"

namespace windrow::detail {
namespace {

/// Tiles of 16,384 elements, so that two levels reach 2^28.
constexpr std::int64_t reduce_rows = 16;

struct ReduceParams {
    std::array<std::uint32_t, 4> block;
};

std::string_view name_of(Reduction reduction) {
    if (reduction == Reduction::sum) {
        return "total";
    }
    return reduction == Reduction::min ? "least" : "greatest";
}

}  // namespace

Array reduce_tiles(gpu::Recorder& recorder, const Array& values, Reduction reduction,
                   std::int64_t rows) {
    const Device device = values.device();
    const bool wraps = reduction == Reduction::sum && values.dtype() == DType::i32;
    const Kernel kernel =
        element_kernel(device, "primitives/reduce.wgsl", "reduce",
                       {{"TYPE", windrow::name_of(wraps ? DType::u32 : values.dtype())},
                        {"RESULT", name_of(reduction)},
                        {"ROWS", rows}});
    const std::int64_t tile = primitive_threads * rows * 4;
    Array results =
        Array::empty(device, values.dtype(), {ceil_div(capacity_elements(values), tile)});
    for (const ElementBlock& block :
         element_blocks(recorder, values, {.item_bytes = 4, .multiple = tile})) {
        recorder.dispatch(kernel, {block.count, block.quads_of(values), results},
                          ceil_div(block.size(), tile), ReduceParams{block.params});
    }
    return results;
}

Array reduce_gpu(gpu::Recorder& recorder, const Array& values, Reduction reduction) {
    Array results = reduce_tiles(recorder, values, reduction, reduce_rows);
    while (results.capacity() > 1) {
        results = reduce_tiles(recorder, results, reduction, reduce_rows);
    }
    return results;
}

}  // namespace windrow::detail
