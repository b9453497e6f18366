#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "gpu/blocks.hpp"
#include "regions/stats.hpp"

namespace windrow::detail {
namespace {

// A tile meets about nine superpixels of 32 px, and its 10-bit squares still sum within one word.
constexpr std::int64_t tile = 64;
constexpr std::int64_t channels_per_dispatch = 4;
constexpr std::int64_t finish_threads = 64;

// The layout of a record, which totals.wgsl explains.
constexpr std::int64_t first_counter = 4;
constexpr std::int64_t first_moment = 3;

struct RegionStatsParams {
    std::uint32_t width;
    std::uint32_t first_row;
    std::uint32_t rows;
    std::uint32_t regions;
    std::uint32_t channels;
    std::uint32_t first_channel;
};

gpu::Defines with_record_layout(gpu::Defines defines) {
    defines.insert(defines.end(), {{"FIRST_COUNTER", first_counter},
                                   {"FIRST_MOMENT", first_moment},
                                   {"FLOAT_BIAS", float_bias}});
    return defines;
}

/// Runs an entry point of stats_sum.wgsl over every block of rows and group of channels.
void add_sweep(gpu::Recorder& recorder, const StatsJob& job, std::string_view entry_point,
               const std::vector<Array>& tables, RegionStatsParams params) {
    const Array labels = job.regions.labels();
    const std::int64_t sample_bytes = job.channels > 0 ? size_of(job.samples.dtype()) : 1;
    gpu::Defines defines =
        with_record_layout({{"CHANNELS", std::min(job.channels, channels_per_dispatch)},
                            {"SAMPLE_BYTES", sample_bytes},
                            {"BIT_FIELDS", job.fields.has_value()},
                            {"TILE", tile}});
    if (job.fields) {
        const auto as_text = [](const std::array<std::uint32_t, 3>& numbers) {
            return concat(numbers[0], ", ", numbers[1], ", ", numbers[2]);
        };
        defines.insert(defines.end(), {{"FIELD_SHIFTS", as_text(job.fields->shifts)},
                                       {"FIELD_MASKS", as_text(job.fields->masks)}});
    }
    const Kernel kernel =
        gpu::builtin(recorder.device(), "regions/stats_sum.wgsl", entry_point, defines);
    const std::int64_t row_bytes =
        params.width * std::max<std::int64_t>(4, job.fields ? 0 : job.channels * sample_bytes);
    for (const Block& block : gpu::blocks(recorder, labels.capacity(), {row_bytes})) {
        std::vector<Array> arrays{block.of(labels),
                                  block.of(job.channels > 0 ? job.samples : labels)};
        arrays.insert(arrays.end(), tables.begin(), tables.end());
        params.first_row = static_cast<std::uint32_t>(block.begin);
        params.rows = static_cast<std::uint32_t>(block.size());
        for (params.first_channel = 0; params.first_channel < std::max(params.channels, 1U);
             params.first_channel += channels_per_dispatch) {
            recorder.dispatch(kernel, arrays,
                              ceil_div(params.width, tile) * ceil_div(params.rows, tile), params);
        }
    }
}

}  // namespace

void stats_gpu(gpu::Recorder& recorder, const StatsJob& job) {
    const Device& device = recorder.device();
    const std::int64_t count = job.regions.count();
    const bool floats = job.channels > 0 && job.samples.dtype() == DType::f32;
    const RegionStatsParams params{
        .width = static_cast<std::uint32_t>(job.regions.labels().shape()[1]),
        .regions = static_cast<std::uint32_t>(count),
        .channels = static_cast<std::uint32_t>(job.channels)};

    const Shape records{count, first_counter + (3 * (first_moment + (2 * job.channels)))};
    recorder.require_fits_binding(records[0] * records[1] * 4);
    const Array totals = Array::zeros(device, DType::u32, records);
    const Array exponents = Array::empty(device, DType::u32, {floats ? count * job.channels : 1});
    if (floats) {
        recorder.clear(exponents);
        add_sweep(recorder, job, "find_exponents", {exponents, totals}, params);
    }
    add_sweep(recorder, job, "sum", {exponents, totals}, params);

    const RegionStats& stats = job.stats;
    const auto finish = [&](std::string_view entry_point, std::int64_t items) {
        recorder.dispatch(
            gpu::builtin(device, "regions/stats_finish.wgsl", entry_point,
                         with_record_layout({{"FLOATS", floats}, {"THREADS", finish_threads}})),
            {totals, exponents, stats.area, stats.centroid, stats.bounds, stats.mean,
             stats.variance},
            ceil_div(items, finish_threads), params);
    };
    finish("shapes", count);
    if (job.channels > 0) {
        finish("moments", count * job.channels);
    }
}

}  // namespace windrow::detail
