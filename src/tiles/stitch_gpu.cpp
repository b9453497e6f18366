#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "gpu/blocks.hpp"
#include "tiles/stitch.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t stitch_threads = 256;

struct StitchParams {
    std::array<float, 4> gain;
    std::array<float, 4> bias;
    std::array<std::uint32_t, 2> tile_size;
    std::array<std::uint32_t, 2> stride;
    std::array<std::uint32_t, 2> grid_size;
    std::array<float, 2> ramp;
    std::uint32_t overlap;
    std::uint32_t grid_row;
    std::uint32_t first_column;
    std::uint32_t end_column;
    std::uint32_t first_tile_row;
    std::uint32_t row_count;
    std::uint32_t first_sample;
    std::uint32_t end_sample;
    std::uint32_t row_samples;
    std::uint32_t row_threads;
    std::uint32_t tensor_skip;
    std::uint32_t frame_skip;
    std::uint32_t means_skip;
    std::uint32_t swap_red_blue;
    std::array<std::uint32_t, 2> unused;
};

StitchParams run_params(const StitchPlan& plan, const TileRun& run) {
    const Span columns = plan.x.reach(run.first_column, run.end_column, plan.blend);
    const std::int64_t channels = plan.frame.channels();
    const std::int64_t bytes =
        (columns.end - columns.begin) * channels * size_of(plan.frame.dtype());
    return {.gain = plan.gain,
            .bias = plan.bias,
            .tile_size = {as_u32(plan.x.tile), as_u32(plan.y.tile)},
            .stride = {as_u32(plan.x.stride()), as_u32(plan.y.stride())},
            .grid_size = {as_u32(plan.x.count), as_u32(plan.y.count)},
            .ramp = {plan.x.ramp(), plan.y.ramp()},
            .overlap = as_u32(plan.x.overlap),
            .grid_row = as_u32(run.row),
            .first_column = as_u32(run.first_column),
            .end_column = as_u32(run.end_column),
            .first_sample = as_u32(columns.begin * channels),
            .end_sample = as_u32(columns.end * channels),
            .row_samples = as_u32(plan.x.size * channels),
            // One more, for rows that start within a word.
            .row_threads = as_u32(ceil_div(bytes, 4) + 1),
            .swap_red_blue = plan.swap_red_blue ? 1U : 0U};
}

/// How many of `count` groups of `elements` each, such as rows or tiles, one binding holds.
std::int64_t most_groups(const gpu::Recorder& recorder, std::int64_t count, std::int64_t elements,
                         DType dtype) {
    return gpu::most_items(
        recorder, count,
        {.item_bytes = elements * size_of(dtype),
         .spare_bytes = gpu::alignment_spare(recorder.device(), size_of(dtype))});
}

gpu::AlignedBinding groups_of(const Array& array, std::int64_t elements, std::int64_t first,
                              std::int64_t count) {
    return gpu::bind_aligned(padded(array), size_of(array.dtype()), first * elements,
                             (first + count) * elements);
}

/// Adds a run whose tiles are in one binding, in as few blocks of rows as the others allow.
void add_run(gpu::Recorder& recorder, const Kernel& kernel, const StitchPlan& plan,
             const TileRun& run, const gpu::AlignedBinding& tensor) {
    StitchParams params = run_params(plan, run);
    params.tensor_skip = tensor.skip;
    const std::int64_t row_samples = params.row_samples;
    const Span rows = plan.y.reach(run.row, run.row + 1, plan.blend);
    const std::int64_t most_rows = most_groups(recorder, rows.end - rows.begin, row_samples,
                                               plan.means ? DType::f32 : plan.frame.dtype());
    for (std::int64_t top = rows.begin; top < rows.end; top += params.row_count) {
        std::int64_t count = std::min(rows.end - top, most_rows);
        gpu::AlignedBinding means;
        if (plan.means) {
            // A block also ends where the ring of means does.
            const std::int64_t first = top % plan.means.capacity();
            count = std::min(count, plan.means.capacity() - first);
            means = groups_of(plan.means, row_samples, first, count);
        }
        const auto samples = groups_of(to_array(plan.frame), row_samples, top, count);
        params.first_tile_row = as_u32(top - plan.y.start(run.row));
        params.row_count = as_u32(count);
        params.frame_skip = samples.skip;
        params.means_skip = means.skip;
        std::vector<Array> arrays{tensor.words, samples.words, plan.not_finite};
        if (plan.means) {
            arrays.push_back(means.words);
        }
        recorder.dispatch(kernel, std::move(arrays),
                          ceil_div(count * params.row_threads, stitch_threads), params);
    }
}

}  // namespace

void stitch_gpu(gpu::Recorder& recorder, const StitchPlan& plan, const Array& tiles,
                const std::vector<TileRun>& runs) {
    const Kernel kernel = gpu::builtin(
        recorder.device(), "tiles/stitch.wgsl", "stitch",
        gpu::with_samples(raster_of(plan.frame), {{"PLANAR", plan.layout == Layout::nchw},
                                                  {"HALF", tiles.dtype() == DType::f16},
                                                  {"GAUSSIAN", plan.blend == Blend::gaussian},
                                                  {"EDGE_FALLOFF", edge_falloff},
                                                  {"THREADS", stitch_threads}}));
    const std::int64_t tile_elements = plan.x.tile * plan.y.tile * plan.frame.channels();
    const std::int64_t most_tiles =
        most_groups(recorder, tiles.capacity(), tile_elements, tiles.dtype());
    // Once, since a slice with no room past its end is copied for it.
    const Array elements = padded(tiles).reinterpret(tiles.dtype());
    for (const TileRun& run : runs) {
        for (const Block& block : partition(run.end_column - run.first_column, most_tiles)) {
            const std::int64_t first = run.first_tile + block.begin;
            add_run(recorder, kernel, plan,
                    {run.row, run.first_column + block.begin, run.first_column + block.end, first},
                    groups_of(elements, tile_elements, first, block.size()));
        }
    }
}

}  // namespace windrow::detail
