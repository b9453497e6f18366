#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/recorder.hpp"
#include "primitives/clear.hpp"
#include "primitives/elements.hpp"
#include "primitives/reduce.hpp"

namespace windrow::detail {
namespace {

/// Tiles of 16,384 elements, so that two levels reach 2^28.
constexpr std::int64_t reduce_rows = 16;
/// Smaller tiles end together sooner, until their atomic additions queue up.
constexpr std::int64_t added_up_rows = 8;

struct ReduceParams {
    std::array<std::uint32_t, 4> block;
};

std::string_view name_of(Reduction reduction) {
    if (reduction == Reduction::sum) {
        return "total";
    }
    return reduction == Reduction::min ? "least" : "greatest";
}

bool wraps(const Array& values, Reduction reduction) {
    return reduction == Reduction::sum && values.dtype() != DType::f32;
}

std::int64_t reduce_tile_size(std::int64_t rows) { return primitive_threads * rows * 4; }

void dispatch_reduce(gpu::Recorder& recorder, const Array& values, Reduction reduction,
                     std::int64_t rows, bool adds_up, const Array& results) {
    const DType dtype = wraps(values, reduction) ? DType::u32 : values.dtype();
    const Kernel kernel = element_kernel(values.device(), "primitives/reduce.wgsl", "reduce",
                                         {{"TYPE", windrow::name_of(dtype)},
                                          {"RESULT", name_of(reduction)},
                                          {"ROWS", rows},
                                          {"ADDS_UP", adds_up ? 1 : 0}});
    const std::int64_t tile = reduce_tile_size(rows);
    for (const ElementBlock& block :
         element_blocks(recorder, values, {.item_bytes = 4, .multiple = tile})) {
        recorder.dispatch(kernel, {block.count, block.quads_of(values), results},
                          ceil_div(block.size(), tile), ReduceParams{block.params});
    }
}

}  // namespace

Array reduce_tiles(gpu::Recorder& recorder, const Array& values, Reduction reduction,
                   std::int64_t rows) {
    Array results = Array::empty(values.device(), values.dtype(),
                                 {ceil_div(capacity_elements(values), reduce_tile_size(rows))});
    dispatch_reduce(recorder, values, reduction, rows, false, results);
    return results;
}

Array reduce_gpu(gpu::Recorder& recorder, const Array& values, Reduction reduction) {
    // Integers add up in any order, and zeroing their total takes less time than a second level.
    if (wraps(values, reduction) && capacity_elements(values) > reduce_tile_size(reduce_rows)) {
        Array total = Array::empty(values.device(), values.dtype(), {1});
        clear_words_gpu(recorder, total);
        dispatch_reduce(recorder, values, reduction, added_up_rows, true, total);
        return total;
    }
    Array results = reduce_tiles(recorder, values, reduction, reduce_rows);
    while (results.capacity() > 1) {
        results = reduce_tiles(recorder, results, reduction, reduce_rows);
    }
    return results;
}

}  // namespace windrow::detail
