#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/bands.hpp"
#include "regions/stats.hpp"

namespace windrow::detail {
namespace {

// A tile meets about nine superpixels of 32 px, and its 8-bit squares still sum within one word.
constexpr std::int64_t tile = 64;
constexpr std::int64_t channels_per_dispatch = 4;
constexpr std::int64_t finish_threads = 64;

struct RegionStatsParams {
    std::uint32_t width;
    std::uint32_t first_row;
    std::uint32_t rows;
    std::uint32_t regions;
    std::uint32_t channels;
    std::uint32_t first_channel;
};

/// Runs an entry point of stats_sum.wgsl over every band of rows and group of channels.
void add_sweep(Batch& batch, const StatsJob& job, std::string_view entry_point,
               const std::vector<Array>& tables, RegionStatsParams params) {
    const Array labels = job.regions.labels();
    const Device device = labels.device();
    const std::int64_t sample_bytes = job.channels > 0 ? size_of(job.samples.dtype()) : 1;
    const Kernel kernel = gpu::builtin(device, "regions/stats_sum.wgsl", entry_point,
                                       {{"CHANNELS", std::min(job.channels, channels_per_dispatch)},
                                        {"SAMPLE_BYTES", sample_bytes},
                                        {"FLOAT_BIAS", float_bias},
                                        {"TILE", tile}});
    const std::int64_t row_bytes =
        params.width * std::max<std::int64_t>(4, job.channels * sample_bytes);
    for (const gpu::Band& band : gpu::bands("region_stats", device, labels.capacity(), row_bytes)) {
        std::vector<Array> arrays{band.of(labels),
                                  band.of(job.channels > 0 ? job.samples : labels)};
        arrays.insert(arrays.end(), tables.begin(), tables.end());
        params.first_row = static_cast<std::uint32_t>(band.top);
        params.rows = static_cast<std::uint32_t>(band.rows());
        for (params.first_channel = 0; params.first_channel < std::max(params.channels, 1U);
             params.first_channel += channels_per_dispatch) {
            batch.dispatch(
                kernel, arrays,
                gpu::spread(device, ceil_div(params.width, tile) * ceil_div(params.rows, tile)),
                params);
        }
    }
}

}  // namespace

void stats_gpu(const StatsJob& job) {
    const Device device = job.regions.labels().device();
    const std::int64_t count = job.regions.count();
    const bool floats = job.channels > 0 && job.samples.dtype() == DType::f32;
    const RegionStatsParams params{
        .width = static_cast<std::uint32_t>(job.regions.labels().shape()[1]),
        .regions = static_cast<std::uint32_t>(count),
        .channels = static_cast<std::uint32_t>(job.channels)};

    const Shape records{count, 13 + (6 * job.channels)};  // As totals.wgsl lays them out.
    gpu::require_fits_binding("region_stats", device, records[0] * records[1] * 4);
    const Array totals = Array::empty(device, DType::u32, records);
    const Array exponents = Array::empty(device, DType::u32, {floats ? count * job.channels : 1});

    Batch batch(device, "region_stats");
    gpu::clear(batch, totals);
    if (floats) {
        gpu::clear(batch, exponents);
        add_sweep(batch, job, "find_exponents", {exponents, totals}, params);
    }
    add_sweep(batch, job, "sum", {exponents, totals}, params);

    const RegionStats& stats = job.stats;
    const auto finish = [&](std::string_view entry_point, std::int64_t items) {
        batch.dispatch(gpu::builtin(device, "regions/stats_finish.wgsl", entry_point,
                                    {{"FLOATS", floats}, {"FLOAT_BIAS", float_bias}}),
                       {totals, exponents, stats.area, stats.centroid, stats.bounds, stats.mean,
                        stats.variance},
                       gpu::spread(device, ceil_div(items, finish_threads)), params);
    };
    finish("shapes", count);
    if (job.channels > 0) {
        finish("moments", count * job.channels);
    }
    gpu::submit_soon(batch);
}

}  // namespace windrow::detail
