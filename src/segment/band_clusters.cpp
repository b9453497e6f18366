#include "segment/band_clusters.hpp"

#include <algorithm>
#include <utility>

namespace windrow::detail::segment {
namespace {

// Of a thread for each word of a pixel, on an H100.
constexpr double assign_seconds = 3e-10;
constexpr double sum_seconds = 3e-10;
constexpr double center_seconds = 2e-10;

/// The first row of a slice, by its index among those that count.
std::int64_t top_of_slice(const BandClusterParams& params, std::int64_t index) {
    return ((index * params.step[2]) + (params.step[2] / 2)) * params.size[1];
}

}  // namespace

BandClusters::BandClusters(gpu::Recorder& recorder, BandMap map, const BandMetric& metric,
                           std::int64_t count)
    : recorder_(recorder),
      map_(std::move(map)),
      params_{.size = map_.size(),
              .step = {1, 1, 1},
              .gain = metric.gain,
              .reach = metric.reach,
              .variance_floor = metric.variance_floor,
              .weight = metric.weight,
              .bias_per_octave = metric.bias_per_octave,
              .most_distance = metric.most_distance,
              .bands = map_.bands},
      centers_{zero_words(recorder, 4 * count), zero_words(recorder, map_.words() * count)},
      sums_(zero_words(recorder, 2 * (first_band_sum + map_.bands) * count)) {}

BandClusters BandClusters::seed(gpu::Recorder& recorder, const BandMap& map,
                                const BandMetric& metric, const Grid& grid, const PerAxis& step,
                                const Array& labels) {
    BandClusters clusters(recorder, map, metric, grid.cells());
    BandClusterParams& params = clusters.params_;
    params.cells = {grid.columns, grid.rows, grid.slices};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        params.pitch[axis] = pitch_of(params.size[axis], params.cells[axis]);
        // Every cell must have a row that counts.
        params.step[axis] = std::min(step[axis], params.size[axis] / params.cells[axis]);
    }
    // A cell across an edge has a wide variance, which would hold on to both sides.
    params.variance_floor = 0;
    params.weight = metric.seed_weight;
    clusters.assign_counted(labels);
    clusters.update(labels);
    params.variance_floor = metric.variance_floor;
    params.weight = metric.weight;
    return clusters;
}

void BandClusters::run(std::string_view entry_point, const std::vector<Array>& arrays,
                       const BandClusterParams& params, const Stretch& stretch,
                       std::int64_t columns) const {
    const gpu::Defines defines = with_bands(map_.words(), {{"ASSIGNED_ROWS", assigned_rows},
                                                           {"SUMMED_ROWS", summed_rows},
                                                           {"SUMMED_COLUMNS", columns},
                                                           {"PITCH_SHIFT", pitch_shift},
                                                           {"SQUARES_SUM", squares_sum},
                                                           {"FIRST_BAND_SUM", first_band_sum},
                                                           {"CHOICE_BITS", choice_bits},
                                                           {"OWN_CELL", own_cell}});
    dispatch_stretch(
        recorder_,
        gpu::builtin(recorder_.device(), "segment/band_clusters.wgsl", entry_point, defines),
        arrays, params, stretch);
}

double BandClusters::seconds(double of_word) const {
    return of_word * static_cast<double>(map_.words());
}

std::int64_t BandClusters::patch_columns() const {
    return params_.pitch[0] >= (wide_cell << pitch_shift) ? summed_columns : 1;
}

std::vector<Stretch> BandClusters::patches() {
    const std::int64_t rows = summed_rows * params_.step[1];
    const std::int64_t slabs =
        ceil_div(counted_before(params_.size[1], params_.step[1]), summed_rows);
    params_.slabs = slabs;
    const auto first_row = [&](std::int64_t line) {
        return top_of_slice(params_, line / slabs) + (line % slabs * rows);
    };
    const Sweep sweep{counted_before(params_.size[2], params_.step[2]) * slabs,
                      ceil_div(params_.size[0], patch_columns()),
                      seconds(sum_seconds) * static_cast<double>(patch_columns()),
                      {0, rows},
                      first_row};
    return map_.stretches(recorder_, sweep);
}

void BandClusters::assign(BandClusterParams params, const Array& labels) const {
    if (!on_gpu(recorder_)) {
        assign_cpu(params, map_, centers_, labels);
        return;
    }
    const std::int64_t rows = assigned_rows * params.step[1];
    const std::int64_t slabs = ceil_div(cell_start(1, params.pitch[1]), rows);
    const std::int64_t in_slice = params.cells[1] * slabs;
    params.slabs = slabs;
    const auto first_row = [&](std::int64_t line) {
        const std::int64_t cell = line % in_slice / slabs;
        return top_of_slice(params, line / in_slice) +
               std::min({cell_start(cell, params.pitch[1]) + (line % slabs * rows),
                         cell_start(cell + 1, params.pitch[1]), params.size[1] - std::int64_t{1}});
    };
    const Sweep sweep{counted_before(params.size[2], params.step[2]) * in_slice,
                      params.size[0],
                      seconds(assign_seconds),
                      {0, rows},
                      first_row};
    for (const Stretch& stretch : map_.stretches(recorder_, sweep)) {
        run("assign",
            {stretch.of(map_.levels), centers_.centers, centers_.means, stretch.of(labels)}, params,
            stretch);
    }
}

void BandClusters::assign(const Array& labels) const {
    BandClusterParams every_row = params_;
    every_row.step = {1, 1, 1};
    assign(every_row, labels);
}

void BandClusters::assign_counted(const Array& labels) const { assign(params_, labels); }

void BandClusters::update(const Array& labels, std::uint32_t least_pixels) {
    params_.least_pixels = least_pixels;
    if (on_gpu(recorder_)) {
        for (const Stretch& stretch : patches()) {
            run("sum_labels", {stretch.of(map_.levels), stretch.of(labels), sums_}, params_,
                stretch, patch_columns());
        }
        const Stretch each_center = all_threads(centers_.count(), seconds(center_seconds));
        if (least_pixels != 0) {
            for (Stretch stretch : map_.stretches(recorder_, {map_.extent().rows(), 1})) {
                stretch.threads = each_center.threads;
                stretch.thread_seconds = each_center.thread_seconds;
                run("revive", {stretch.of(map_.levels), centers_.centers, centers_.means, sums_},
                    params_, stretch);
            }
        }
        run("move_centers", {centers_.centers, centers_.means, sums_}, params_, each_center);
    } else {
        sum_labels_cpu(params_, map_, labels, sums_);
        move_centers_cpu(params_, map_, sums_, centers_);
    }
}

void BandClusters::limit_weights(const Array& labels, std::uint32_t full_cost) {
    params_.full_cost = full_cost;
    if (on_gpu(recorder_)) {
        for (const Stretch& stretch : patches()) {
            run("limit_weights",
                {stretch.of(map_.levels), centers_.means, stretch.of(labels), centers_.centers},
                params_, stretch, patch_columns());
        }
    } else {
        limit_weights_cpu(params_, map_, labels, centers_);
    }
}

}  // namespace windrow::detail::segment
