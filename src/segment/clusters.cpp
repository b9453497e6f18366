#include "segment/clusters.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "segment/colors.hpp"

namespace windrow::detail::segment {
namespace {

gpu::Defines pixel_defines(bool adaptive) {
    return with_layout({{"ADAPTIVE", adaptive ? 1 : 0},
                        {"PLAIN_WEIGHT", plain_weight},
                        {"SUMS", std::tuple_size_v<Sums>},
                        {"SLAB_COLUMNS", slab_columns},
                        {"SLAB_ROWS", adaptive ? adaptive_slab_rows : slab_rows},
                        {"GROUP_THREADS", group_threads},
                        {"PITCH_SHIFT", pitch_shift},
                        {"CHOICE_COLUMNS", choice_columns},
                        {"CHOICE_ROWS", choice_rows},
                        {"NO_CHOICE", no_choice}});
}

/// With a workgroup for each slab_columns of each of a frame's `strips`.
void dispatch_on_strips(gpu::Recorder& recorder, std::string_view entry_point,
                        std::vector<Array> arrays, const ClusterParams& params, std::int64_t strips,
                        bool adaptive) {
    static const std::array defines{pixel_defines(false), pixel_defines(true)};
    dispatch_shader(recorder, "segment/clusters.wgsl", entry_point, std::move(arrays),
                    ceil_div(params.width, slab_columns) * strips * params.frames, params,
                    defines[adaptive ? 1 : 0]);
}

ClusterParams with_row_step(ClusterParams params, std::uint32_t row_step,
                            std::int64_t rows = slab_rows) {
    params.row_step = row_step;
    params.slabs = ceil_div(cell_start(1, params.pitch_y), row_step * rows);
    return params;
}

}  // namespace

std::int32_t position_gain(double compactness, std::int64_t cell_side) {
    const double gain = std::min(compactness, max_compactness) * (32 << gain_shift) /
                        static_cast<double>(cell_side);
    return static_cast<std::int32_t>(std::ceil(gain));
}

ClusterParams cluster_params(const PixelMap& colors, const Grid& grid, double compactness,
                             std::uint32_t row_step) {
    ClusterParams params{.width = colors.width,
                         .height = colors.height,
                         .frames = colors.frames,
                         .labels = static_cast<std::uint32_t>(grid.cells()),
                         .columns = grid.columns,
                         .rows = grid.rows,
                         .pitch_x = pitch_of(colors.width, grid.columns),
                         .pitch_y = pitch_of(colors.height, grid.rows)};
    params.cell_side =
        static_cast<std::int32_t>(std::max(params.pitch_x, params.pitch_y) >> (pitch_shift - 4));
    params.gain = position_gain(compactness, params.cell_side);
    // Every cell must have a row that counts.
    return with_row_step(params, std::min(row_step, colors.height / grid.rows));
}

Clusters::Clusters(gpu::Recorder& recorder, PixelMap colors, const ClusterParams& params,
                   Array centers)
    : recorder_(recorder),
      colors_(std::move(colors)),
      params_(params),
      centers_(std::move(centers)),
      sums_(zero_words(recorder, std::int64_t{params.labels} * params.frames * sizeof(Sums) / 4)) {}

Clusters Clusters::seed(gpu::Recorder& recorder, const PixelMap& colors,
                        const ClusterParams& params) {
    // With no centre in use, each pixel goes to its own cell.
    Clusters clusters(recorder, colors, params,
                      zero_words(recorder, std::int64_t{4} * params.labels * params.frames));
    clusters.params_.variance_floor = 0;
    clusters.params_.least_pixels = 0;
    if (params.variance_floor != 0 && !on_gpu(recorder)) {
        sum_adaptive_cpu(params, colors, cell_labels_cpu(params, colors), clusters.centers_,
                         clusters.sums_);
        clusters.move_centers();
    } else {
        clusters.step();
    }
    clusters.params_ = params;
    return clusters;
}

void Clusters::run(std::string_view entry_point, std::vector<Array> arrays,
                   std::int64_t threads) const {
    static const gpu::Defines defines = with_layout({{"PLAIN_WEIGHT", plain_weight},
                                                     {"SUMS", std::tuple_size_v<Sums>},
                                                     {"GROUP_CENTERS", group_centers},
                                                     {"CHROMA_STEPS", slic_chroma_steps},
                                                     {"A_OFFSET", a_offset},
                                                     {"B_OFFSET", b_offset},

                                                     {"ADAPTIVE_WEIGHT", adaptive_weight},
                                                     {"BIAS_PER_OCTAVE", bias_per_octave},
                                                     {"STILL_MEAN_DISTANCE", still_mean_distance}});
    dispatch_shader(recorder_, "segment/centers.wgsl", entry_point, std::move(arrays),
                    ceil_div(threads, group_centers), params_, defines);
}

void Clusters::run_on_slabs(std::string_view entry_point, std::vector<Array> arrays,
                            std::uint32_t row_step) const {
    const ClusterParams params =
        with_row_step(params_, row_step, adaptive_ ? adaptive_slab_rows : slab_rows);
    dispatch_on_strips(recorder_, entry_point, std::move(arrays), params,
                       std::int64_t{params.rows} * params.slabs, adaptive_);
}

Clusters Clusters::from_floats(gpu::Recorder& recorder, const PixelMap& colors,
                               const ClusterParams& params, const Array& floats) {
    Clusters clusters(recorder, colors, params,
                      new_words(recorder, std::int64_t{4} * params.labels));
    if (on_gpu(recorder)) {
        clusters.run("import_centers", {clusters.centers_, floats}, params.labels);
    } else {
        import_centers_cpu(params, floats, clusters.centers_);
    }
    return clusters;
}

Clusters Clusters::from_stats(gpu::Recorder& recorder, const PixelMap& colors,
                              const RegionStats& stats) {
    const ClusterParams params{.frames = 1,
                               .labels = as_u32(stats.area.capacity()),
                               .variance_floor = boundary_variance_floor};
    Clusters clusters(recorder, colors, params,
                      new_words(recorder, std::int64_t{4} * params.labels));
    if (on_gpu(recorder)) {
        clusters.run("centers_of_stats",
                     {clusters.centers_, stats.centroid, stats.mean, stats.variance},
                     params.labels);
    } else {
        centers_of_stats_cpu(params, stats, clusters.centers_);
    }
    return clusters;
}

Array Clusters::to_floats() const {
    Array floats = Array::empty(recorder_.device(), DType::f32, {params_.rows, params_.columns, 5});
    if (on_gpu(recorder_)) {
        run("export_centers", {centers_, floats}, params_.labels);
    } else {
        export_centers_cpu(params_, centers_, floats);
    }
    return floats;
}

Array Clusters::resume(const Array& earlier_centers, const Array& earlier_seeds) {
    const Array seeds = std::exchange(centers_, new_words(recorder_, capacity_elements(centers_)));
    Array next_seeds = new_words(recorder_, capacity_elements(seeds));
    if (on_gpu(recorder_)) {
        run("resume", {centers_, earlier_centers, earlier_seeds, seeds, next_seeds},
            params_.labels);
    } else {
        resume_cpu(params_, earlier_centers, earlier_seeds, seeds, centers_, next_seeds);
    }
    return next_seeds;
}

void Clusters::assign(const PixelMap& labels) const {
    const ClusterParams params = with_row_step(params_, 1);
    if (on_gpu(recorder_)) {
        run_on_slabs("assign", {colors_.words, centers_, labels.words}, 1);
    } else if (params.variance_floor != 0) {
        assign_adaptive_cpu(params, colors_, centers_, labels);
    } else {
        assign_cpu(params, colors_, centers_, labels);
    }
}

void Clusters::update(const PixelMap& labels) {
    if (on_gpu(recorder_)) {
        const std::int64_t rows = params_.row_step * group_threads / slab_columns;
        // The adaptive method's kernel serves SLIC too, which ignores the distances.
        dispatch_on_strips(recorder_, "sum_labels", {colors_.words, centers_, labels.words, sums_},
                           params_, ceil_div(params_.height, rows), true);
    } else if (params_.variance_floor != 0) {
        sum_adaptive_cpu(params_, colors_, labels, centers_, sums_);
    } else {
        sum_labels_cpu(params_, colors_, labels, sums_);
    }
    move_centers();
}

void Clusters::step() {
    if (on_gpu(recorder_)) {
        run_on_slabs("assign_and_sum", {colors_.words, centers_, sums_}, params_.row_step);
    } else {
        assign_and_sum_cpu(params_, colors_, centers_, sums_);
    }
    move_centers();
}

void Clusters::step(const PixelMap& labels) {
    if (on_gpu(recorder_)) {
        step();
    } else {
        assign(labels);
        update(labels);
    }
}

void Clusters::move_centers() {
    // Each step writes a new table, since a warm start keeps the seeds.
    const Array moved = new_words(recorder_, capacity_elements(centers_));
    if (on_gpu(recorder_)) {
        run("move_centers", {moved, centers_, sums_, colors_.words},
            std::int64_t{params_.labels} * params_.frames);
    } else {
        move_centers_cpu(params_, colors_, sums_, centers_, moved);
    }
    centers_ = moved;
}

}  // namespace windrow::detail::segment
