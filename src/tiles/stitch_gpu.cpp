#include <algorithm>

#include "tiles/stitch.hpp"
#include "tiles/windows.hpp"

namespace windrow::detail {
namespace {

constexpr std::string_view operation = "stitch_tiles";
constexpr std::int64_t workgroup_threads = 256;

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

/// Adds a run whose tiles are in one window, in as few bands of rows as the bindings allow.
void add_run(Batch& batch, const Kernel& kernel, const StitchPlan& plan, const TileRun& run,
             const WordWindow& tensor) {
    StitchParams params = run_params(plan, run);
    params.tensor_skip = tensor.skip;
    const std::int64_t row_samples = params.row_samples;
    const Windows samples(to_array(plan.frame), size_of(plan.frame.dtype()));
    const Span rows = plan.y.reach(run.row, run.row + 1, plan.blend);
    for (std::int64_t top = rows.begin; top < rows.end; top += params.row_count) {
        std::int64_t count = std::min(rows.end - top, samples.groups(operation, row_samples));
        WordWindow means;
        if (plan.means) {
            const Windows ring(plan.means, sizeof(float));
            const std::int64_t first = top % plan.means.capacity();
            count = std::min(
                {count, ring.groups(operation, row_samples), plan.means.capacity() - first});
            means = ring.over(first * row_samples, (first + count) * row_samples);
        }
        const WordWindow band = samples.over(top * row_samples, (top + count) * row_samples);
        params.first_tile_row = as_u32(top - plan.y.start(run.row));
        params.row_count = as_u32(count);
        params.frame_skip = band.skip;
        params.means_skip = means.skip;
        std::vector<Array> arrays{tensor.words, band.words, plan.not_finite};
        if (plan.means) {
            arrays.push_back(means.words);
        }
        batch.dispatch(
            kernel, std::move(arrays),
            gpu::spread(kernel.device(), ceil_div(count * params.row_threads, workgroup_threads)),
            params);
    }
}

}  // namespace

void stitch_gpu(const StitchPlan& plan, const Array& tiles, const std::vector<TileRun>& runs) {
    const Device device = tiles.device();
    const Kernel kernel = gpu::builtin(device, "tiles/stitch.wgsl", "stitch",
                                       {{"SAMPLE_BYTES", size_of(plan.frame.dtype())},
                                        {"CHANNELS", plan.frame.channels()},
                                        {"PLANAR", plan.layout == Layout::nchw},
                                        {"HALF", tiles.dtype() == DType::f16},
                                        {"GAUSSIAN", plan.blend == Blend::gaussian},
                                        {"EDGE_FALLOFF", edge_falloff},
                                        {"THREADS", workgroup_threads}});
    const Windows elements(tiles, size_of(tiles.dtype()));
    const std::int64_t tile_elements = plan.x.tile * plan.y.tile * plan.frame.channels();
    const std::int64_t most_tiles = elements.groups(operation, tile_elements);
    Batch batch(device, std::string(operation));
    for (const TileRun& run : runs) {
        for (std::int64_t column = run.first_column; column < run.end_column;
             column += most_tiles) {
            const std::int64_t count = std::min(most_tiles, run.end_column - column);
            const std::int64_t first = run.first_tile + column - run.first_column;
            add_run(batch, kernel, plan, {run.row, column, column + count, first},
                    elements.over(first * tile_elements, (first + count) * tile_elements));
        }
    }
    gpu::submit_soon(batch);
}

}  // namespace windrow::detail
