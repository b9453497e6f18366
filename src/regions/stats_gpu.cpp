#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "gpu/blocks.hpp"
#include "regions/stats.hpp"
#include "regions/tally.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t channels_per_dispatch = 4;
constexpr std::int64_t finish_threads = 64;

struct RegionStatsParams {
    std::uint32_t width;
    std::uint32_t first_row;
    std::uint32_t rows;
    std::uint32_t regions;
    std::uint32_t channels;
    std::uint32_t first_channel;
    std::uint32_t height;
};

DType sample_type(const StatsJob& job) {
    return job.channels > 0 ? job.samples.dtype() : DType::u8;
}

/// The counters of each channel. Squares of 32-bit integers are summed in two halves.
std::int64_t moments_of(const StatsJob& job) {
    const DType dtype = sample_type(job);
    return !job.fields && (dtype == DType::u32 || dtype == DType::i32) ? 3 : 2;
}

/// The layout of a record, which totals.wgsl explains, and what its numbers stand for.
gpu::Defines with_record_layout(const StatsJob& job, gpu::Defines defines) {
    defines.insert(defines.end(), {{"AXES", job.extent.axes},
                                   {"MOMENTS", moments_of(job)},
                                   {"FLOATS", sample_type(job) == DType::f32},
                                   {"BIAS", bias_of(sample_type(job))}});
    return defines;
}

/// Runs an entry point of stats_sum.wgsl over every block of rows and group of channels.
void add_sweep(gpu::Recorder& recorder, const StatsJob& job, std::string_view entry_point,
               const std::vector<Array>& tables, RegionStatsParams params) {
    const Array labels = job.regions.labels().reshape({job.extent.rows(), job.extent.width});
    const Array samples =
        job.channels > 0
            ? job.samples.reshape({job.extent.rows(), job.samples.size() / job.extent.rows()})
            : labels;
    const std::int64_t sample_bytes = size_of(sample_type(job));
    gpu::Defines defines =
        with_record_layout(job, {{"CHANNELS", std::min(job.channels, channels_per_dispatch)},
                                 {"SAMPLE_BYTES", sample_bytes},
                                 {"BIT_FIELDS", job.fields.has_value()},
                                 {"EXTREMES", job.extremes && sample_type(job) != DType::f32},
                                 {"TILE", tally_tile}});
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
        std::vector<Array> arrays{block.of(labels), block.of(samples)};
        arrays.insert(arrays.end(), tables.begin(), tables.end());
        params.first_row = static_cast<std::uint32_t>(block.begin);
        params.rows = static_cast<std::uint32_t>(block.size());
        for (params.first_channel = 0; params.first_channel < std::max(params.channels, 1U);
             params.first_channel += channels_per_dispatch) {
            recorder.dispatch(kernel, arrays, tally_tiles(params.width, params.rows), params);
        }
    }
}

}  // namespace

void stats_gpu(gpu::Recorder& recorder, const StatsJob& job) {
    const Device& device = recorder.device();
    const std::int64_t count = job.regions.count();
    const bool floats = job.channels > 0 && job.samples.dtype() == DType::f32;
    const RegionStatsParams params{.width = static_cast<std::uint32_t>(job.extent.width),
                                   .regions = static_cast<std::uint32_t>(count),
                                   .channels = static_cast<std::uint32_t>(job.channels),
                                   .height = static_cast<std::uint32_t>(job.extent.height)};

    const std::int64_t axes = job.extent.axes;
    const Shape records{count, (2 * axes) + (3 * (1 + axes + (moments_of(job) * job.channels)))};
    recorder.require_fits_binding(records[0] * records[1] * 4);
    const Array totals = Array::zeros(device, DType::u32, records);
    const Array extremes = floats || job.extremes
                               ? Array::zeros(device, DType::u32, {count, job.channels, 2})
                               : Array::empty(device, DType::u32, {2});
    if (floats) {
        add_sweep(recorder, job, "find_extremes", {extremes, totals}, params);
    }
    add_sweep(recorder, job, "sum", {extremes, totals}, params);

    const RegionStats& stats = job.stats;
    const auto finish = [&](std::string_view entry_point, std::int64_t items) {
        recorder.dispatch(gpu::builtin(device, "regions/stats_finish.wgsl", entry_point,
                                       with_record_layout(job, {{"THREADS", finish_threads}})),
                          {totals, extremes, stats.area, stats.centroid, stats.bounds, stats.mean,
                           stats.variance, stats.minimum, stats.maximum},
                          ceil_div(items, finish_threads), params);
    };
    finish("shapes", count);
    if (job.channels > 0) {
        finish("moments", count * job.channels);
    }
    if (job.extremes) {
        finish("least_and_greatest", count * job.channels);
    }
}

}  // namespace windrow::detail
