#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "gpu/recorder.hpp"
#include "primitives/elements.hpp"
#include "primitives/scan.hpp"
#include "primitives/sort.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t digit_bits = 8;
/// The keys that a thread holds, in fours. More give longer stores, and half a tile of 28 fills the
/// workgroup memory. Values take registers too.
constexpr std::int64_t keys_alone = 28;
constexpr std::int64_t keys_with_values = 20;
/// Tiles are counted in runs of at most this many, which keeps the scan of the counts small.
constexpr std::int64_t max_run_tiles = 8;
/// Up to this many runs, that scan is a single tile. So runs grow only to keep within it.
constexpr std::int64_t few_runs = 32;

struct SortParams {
    std::array<std::uint32_t, 4> block;
    std::uint32_t shift;
    std::uint32_t digit_mask;
    std::uint32_t runs;
    std::uint32_t run_size;
};

ElementBlock only_block(const gpu::Recorder& recorder, const Array& keys) {
    recorder.require_fits_binding(round_up(keys.capacity(), 4) * 4);
    const std::vector<ElementBlock> parts =
        element_blocks(recorder, keys, {.item_bytes = 4, .multiple = 4});
    if (parts.size() > 1) {
        fail(ErrorCode::limit_exceeded, "sort: a GPU sorts at most ", parts.front().size(),
             " keys, got ", keys.capacity());
    }
    return parts.front();
}

}  // namespace

Sorted sort_gpu(gpu::Recorder& recorder, const Sorted& input, int key_bits) {
    const Device device = input.keys.device();
    const ElementBlock block = only_block(recorder, input.keys);
    const std::int64_t keys_per_thread = input.values ? keys_with_values : keys_alone;
    const bool bare = !input.values && input.keys.dtype() != DType::f32 && key_bits == 32;
    const auto kernel = [&](std::string_view entry_point) {
        return element_kernel(device, "primitives/sort.wgsl", entry_point,
                              {{"TYPE", name_of(input.keys.dtype())},
                               {"VALUES", input.values ? 1 : 0},
                               {"KEYS", keys_per_thread},
                               {"BARE", bare ? 1 : 0}});
    };
    const Kernel scatter = kernel("scatter");
    const std::int64_t tile = primitive_threads * keys_per_thread;
    const std::int64_t tiles = ceil_div(block.size(), tile);
    const std::int64_t run_tiles = std::min<std::int64_t>(ceil_div(tiles, few_runs), max_run_tiles);
    const std::int64_t runs = ceil_div(tiles, run_tiles);
    const Array run_counts = Array::empty(device, DType::u32, {runs << digit_bits});
    const Array tile_counts = Array::empty(device, DType::u32, {tiles << digit_bits});

    std::array<Sorted, 2> buffers;
    const Sorted* source = &input;
    for (std::int64_t shift = 0; shift < key_bits; shift += digit_bits) {
        Sorted& target = buffers[shift / digit_bits % 2];
        if (!target.keys) {
            target = empty_like(input);
        }
        const SortParams params{
            .block = block.params,
            .shift = as_u32(shift),
            .digit_mask = (1U << std::min<std::int64_t>(digit_bits, key_bits - shift)) - 1,
            .runs = as_u32(runs),
            .run_size = as_u32(run_tiles * tile)};

        Array run_offsets = run_counts;  // A single tile needs none.
        if (tiles > 1) {
            recorder.dispatch(kernel("count_digits"),
                              {block.count, block.quads_of(source->keys), run_counts, tile_counts},
                              runs, params);
            run_offsets = scan_gpu(recorder, run_counts).sums;
        }
        std::vector<Array> arrays{block.count, run_offsets, tile_counts, source->keys, target.keys};
        if (input.values) {
            arrays.insert(arrays.end(), {source->values, target.values});
        }
        recorder.dispatch(scatter, std::move(arrays), tiles, params);
        source = &target;
    }
    return *source;
}

}  // namespace windrow::detail
