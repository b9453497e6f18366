#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "gpu/shaders.hpp"
#include "primitives/scan.hpp"
#include "primitives/sort.hpp"
#include "primitives/window.hpp"

namespace windrow::detail {
namespace {

struct SortParams {
    std::array<std::uint32_t, 4> window;
    std::uint32_t shift;
    std::uint32_t digit_mask;
    std::uint32_t runs;
    std::uint32_t run_size;
};

}  // namespace

SortTiling sort_tiling(const Device& device) {
    return gpu::limits(device).max_workgroup_memory_bytes >= 20 << 10 ? fast_sort_tiling
                                                                      : lean_sort_tiling;
}

Sorted sort_gpu(const Sorted& input, int key_bits, const SortTiling& tiling) {
    const Device device = input.keys.device();
    const std::int64_t size = input.keys.capacity();
    gpu::require_fits_binding("sort", device, round_up(size, 4) * 4);
    const std::vector<Window> whole = windows(input.keys, 4, 4);
    if (whole.size() > 1) {
        fail(ErrorCode::limit_exceeded, "sort: a GPU sorts at most ", whole.front().size,
             " keys, got ", size);
    }
    const Window& window = whole.front();

    const auto kernel = [&](std::string_view entry_point, bool moves_values) {
        return gpu::builtin(device, "primitives/sort.wgsl", entry_point,
                            {{"TYPE", name_of(input.keys.dtype())},
                             {"VALUES", moves_values ? 1 : 0},
                             {"DIGIT_BITS", tiling.digit_bits},
                             {"KEYS_PER_THREAD", tiling.keys_per_thread}});
    };
    const Kernel scatter = kernel("scatter", static_cast<bool>(input.values));
    const std::int64_t tile = primitive_threads * tiling.keys_per_thread;
    const std::int64_t run_size = ceil_div(ceil_div(size, tile), tiling.max_runs) * tile;
    const std::int64_t runs = ceil_div(size, run_size);
    const DispatchSize workgroups = gpu::spread(device, runs);
    const Array counts = Array::empty(device, DType::u32, {runs << tiling.digit_bits});

    Batch batch(device, "sort");
    std::array<Sorted, 2> buffers;
    const Sorted* source = &input;
    for (std::int64_t shift = 0; shift < key_bits; shift += tiling.digit_bits) {
        Sorted& target = buffers[shift / tiling.digit_bits % 2];
        if (!target.keys) {
            target = empty_like(input);
        }
        const SortParams params{
            .window = window.params,
            .shift = static_cast<std::uint32_t>(shift),
            .digit_mask = (1U << std::min(tiling.digit_bits, key_bits - shift)) - 1,
            .runs = static_cast<std::uint32_t>(runs),
            .run_size = static_cast<std::uint32_t>(run_size)};

        // A single tile finds its own offsets.
        Array offsets = counts;
        if (runs > 1) {
            batch.dispatch(kernel("count_digits", false),
                           {window.count, window.quads_of(source->keys), counts}, workgroups,
                           params);
            offsets = scan_gpu(batch, counts).sums;
        }
        std::vector<Array> arrays{window.count, offsets, flat(source->keys), flat(target.keys)};
        if (input.values) {
            arrays.insert(arrays.end(), {flat(source->values), flat(target.values)});
        }
        batch.dispatch(scatter, std::move(arrays), workgroups, params);
        source = &target;
    }
    batch.submit();
    return *source;
}

}  // namespace windrow::detail
