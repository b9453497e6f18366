#include "segment/methods.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "segment/boundaries.hpp"
#include "segment/merging.hpp"

namespace windrow::detail::segment {
namespace {

/// Seeds the clusters, or resumes an earlier frame's, and notes the seeds for the next.
Clusters start(gpu::Recorder& recorder, const PixelMap& colors, const ClusterParams& params,
               const SlicOptions& options, WarmStart& next) {
    Clusters clusters = Clusters::seed(recorder, colors, params);
    const WarmStart* const earlier = WarmStart::of(options.previous).get();
    next.seeds = earlier == nullptr ? clusters.centers()
                                    : clusters.resume(earlier->centers.to(recorder.device()),
                                                      earlier->seeds.to(recorder.device()));
    return clusters;
}

Labeling slic(gpu::Recorder& recorder, const Picture& picture, const SlicOptions& options,
              WarmStart& next) {
    const PixelMap& colors = picture.colors;
    Clusters clusters =
        start(recorder, colors, slic_params(colors, picture.grid, options), options, next);
    for (int round = 1; round < options.iterations; ++round) {
        clusters.step();
    }
    const PixelMap assignment = colors.empty_like();
    clusters.assign(assignment);
    next.centers = clusters.centers();
    return connect(recorder, assignment, next.centers, connect_options(colors, picture.grid));
}

/// From the full size down to where cells are a few pixels wide. The last is sharpened.
std::vector<PixelMap> pyramid_of(gpu::Recorder& recorder, const Picture& picture, double side) {
    std::size_t halvings = 0;
    while (halved_side(picture.colors.width, halvings) >= side * picture.grid.columns &&
           halved_side(picture.colors.height, halvings) >= side * picture.grid.rows) {
        ++halvings;
    }
    std::vector<PixelMap> maps = shrink(recorder, picture.colors, halvings);
    maps.back() = sharpen(recorder, maps.back());
    return maps;
}

/// Connected labels on their way down a pyramid. A level is a number of halvings from full size.
struct Descent {
    Labeling labeling;
    std::size_t level;
    std::size_t centers_level;  ///< Where the centres were placed.
    std::int32_t cell_side;     ///< There, in sixteenths of a pixel.
    double compactness;
    double full_edge_cost = edge_cost;

    void move(gpu::Recorder& recorder, const PixelMap& colors, int first_pass, int passes) {
        double cost = full_edge_cost * 1024 / 4;
        for (std::size_t i = 0; i < std::min<std::size_t>(level, 3); ++i) {
            cost *= edge_cost_decay;
        }
        const std::uint32_t scale = centers_level - level;
        const std::int32_t side = cell_side << scale;
        labeling.labels = move_boundaries(
            recorder,
            {.width = colors.width,
             .height = colors.height,
             .frames = colors.frames,
             .labels = as_u32(capacity_elements(labeling.centers) / 4 / colors.frames),
             .scale = scale,
             .gain = position_gain(compactness, side),
             .reach = 3 * side,
             .edge_cost = static_cast<std::int32_t>(cost),
             .reversed = as_u32(first_pass % 2)},
            passes, colors, labeling.centers, labeling.labels);
    }

    void descend_to(gpu::Recorder& recorder, const std::vector<PixelMap>& maps, std::size_t last) {
        while (level > last) {
            move(recorder, maps[--level], 0, finer_passes);
        }
    }
};

void cluster(gpu::Recorder& recorder, const PixelMap& colors, const ClusterParams& params,
             const SlicOptions& options, const PixelMap& assignment, WarmStart& next) {
    Clusters clusters = start(recorder, colors, params, options, next);
    for (int round = 1; round < options.iterations; ++round) {
        clusters.step(assignment);
    }
    clusters.assign(assignment);
    next.centers = clusters.centers();
}

/// Clusters the coarsest map, connects the labels, and moves their boundaries there.
Descent segment_coarsest(gpu::Recorder& recorder, const Picture& picture,
                         const std::vector<PixelMap>& maps, const SlicOptions& options,
                         WarmStart& next) {
    const PixelMap& coarsest = maps.back();
    ClusterParams params =
        cluster_params(coarsest, picture.grid, options.compactness * clustering_compactness, 1);
    params.variance_floor = clustering_variance_floor;
    params.least_pixels =
        ceil_div(coarsest.frame_pixels(), picture.grid.cells() * cell_to_starved_ratio);

    PixelMap assignment = coarsest.empty_like();
    cluster(recorder, coarsest, params, options, assignment, next);

    // Room for every cluster, every large component and the first pixel's. Only the crumbs of a
    // mask can be more, and they are told apart again at full size.
    ConnectOptions keeping = connect_options(coarsest, picture.grid);
    keeping.max_label =
        std::min(coarsest.frame_pixels(),
                 picture.grid.cells() + (coarsest.frame_pixels() / keeping.min_size) + 1);
    Labeling labeling = connect(recorder, std::exchange(assignment, {}), next.centers, keeping);
    params.labels = keeping.max_label;
    params.least_pixels = 0;
    params.variance_floor = boundary_variance_floor;

    if (!on_gpu(recorder)) {
        // The CPU knows how many there are.
        params.labels = std::clamp(labeling.count.read<std::uint32_t>()[0], 1U, params.labels);
        labeling.centers = labeling.centers.slice(0, std::int64_t{4} * params.labels);
    }

    Clusters regions(recorder, coarsest, params, labeling.centers);
    // Only it holds the labels, so that each pass can reuse the memory of the one before.
    Descent descent{std::move(labeling), maps.size() - 1, maps.size() - 1, params.cell_side,
                    options.compactness};
    for (int pass = 0; pass < coarsest_passes; ++pass) {
        regions.update(descent.labeling.labels);
        descent.labeling.centers = regions.centers();
        descent.move(recorder, coarsest, pass, 1);
    }
    return descent;
}

/// The options for the superpixels that are made first, and then merged.
SlicOptions oversampled(const MethodOptions& options) {
    SlicOptions finer = options;
    finer.count = std::min(options.count, max_pixels) * options.oversample;
    finer.size = options.size / std::sqrt(options.oversample);
    return finer;
}

/// How many regions the `parts` that oversampling gave are merged down to.
std::int64_t merged_count(const Picture& picture, const MethodOptions& options,
                          std::int64_t parts) {
    if (options.size == 0) {
        return options.count;
    }
    const std::int64_t cells =
        grid_of_size(picture.colors.width, picture.colors.height, options.size).cells();
    return picture.masked ? ceil_div(cells * parts, picture.grid.cells()) : cells;
}

/// Merges the labels of one frame down to `count`, and gives them new centres. Waits.
void merge_down(gpu::Recorder& recorder, const PixelMap& colors, const Regions& parts,
                std::int64_t count, Descent& descent) {
    const Regions merged =
        cut_merges(recorder, merge_colors(recorder, parts, colors, count), parts.labels(), count);
    descent.labeling.labels.words = merged.labels();
    descent.labeling.count = upload(recorder.device(), std::vector{as_u32(merged.count())});
    descent.labeling.centers =
        Clusters::from_stats(recorder, colors, measure_colors(recorder, merged, colors)).centers();
    const double growth =
        std::sqrt(static_cast<double>(parts.count()) / static_cast<double>(merged.count()));
    descent.cell_side = static_cast<std::int32_t>(std::min(
        growth * (descent.cell_side << (descent.centers_level - descent.level)), 16. * max_side));
    descent.centers_level = descent.level;
    descent.full_edge_cost = merged_edge_cost;
}

Labeling adaptive(gpu::Recorder& recorder, const Picture& picture, const MethodOptions& options,
                  WarmStart& next) {
    const bool merges = next.oversample > 1;
    const std::vector<PixelMap> maps =
        pyramid_of(recorder, picture, merges ? oversampled_shrinkable_side : shrinkable_side);
    Descent descent = segment_coarsest(recorder, picture, maps, options, next);
    descent.descend_to(recorder, maps, merges && !picture.masked ? merging_level : 0);
    if (picture.masked) {
        // Shrinking closes thin gaps in a mask, and no label may span one.
        descent.labeling =
            connect(recorder, descent.labeling.labels, descent.labeling.centers,
                    {.min_size = connect_options(picture.colors, picture.grid).min_size});
    }
    if (merges) {
        const PixelMap& colors = maps[descent.level];
        const Regions parts(descent.labeling.labels.words.reshape({colors.height, colors.width}),
                            descent.labeling.count.read<std::uint32_t>()[0]);
        if (next.merged_count == 0) {
            next.merged_count = merged_count(picture, options, parts.count());
        }
        if (parts.count() > next.merged_count) {
            merge_down(recorder, colors, parts, next.merged_count, descent);
            descent.move(recorder, colors, 0, finer_passes);
        }
        descent.descend_to(recorder, maps, 0);
    }
    return descent.labeling;
}

}  // namespace

const LabTables& lab_tables(Method method) {
    static const LabTables for_slic(slic_chroma_steps);
    static const LabTables for_adaptive(adaptive_chroma_steps);
    return method == Method::slic ? for_slic : for_adaptive;
}

bool looks_for_hidden_pixels(Method method, const Source& source, const SlicOptions& options) {
    const bool makes_grid_of_count = options.size == 0 && !WarmStart::of(options.previous);
    return source.may_hide_pixels() && (method == Method::adaptive || makes_grid_of_count);
}

Picture prepare(gpu::Recorder& recorder, Method method, const Source& source,
                const SlicOptions& options) {
    const WarmStart* const earlier = WarmStart::of(options.previous).get();
    require_room(recorder, source.view.width * source.view.height * source.frames);
    Picture picture{};
    picture.ranges = find_ranges(recorder, source, options.range,
                                 earlier != nullptr ? earlier->ranges : Array());
    picture.colors =
        convert(recorder, source, picture.ranges,
                options.color_space == ColorSpace::lab ? &lab_tables(method) : nullptr);
    const std::int64_t width = source.view.width;
    const std::int64_t height = source.view.height;
    const auto count = static_cast<double>(options.count);
    std::vector<std::uint32_t> visible;
    if (looks_for_hidden_pixels(method, source, options)) {
        visible = visible_bits(recorder, picture.colors);
        picture.masked = std::transform_reduce(visible.begin(), visible.end(), std::int64_t{0},
                                               std::plus(), [](std::uint32_t word) {
                                                   return std::popcount(word);
                                               }) < width * height;
    }
    if (earlier != nullptr) {
        picture.grid = earlier->grid;
        hold_still(
            recorder,
            {earlier->colors.to(recorder.device()), picture.colors.width, picture.colors.height},
            picture.colors);
    } else if (options.size != 0) {
        picture.grid = grid_of_size(width, height, options.size);
    } else if (picture.masked) {
        picture.grid = grid_of_mask(width, height, count, visible);
    } else {
        picture.grid = grid_of_count(width, height, count);
    }
    return picture;
}

ClusterParams slic_params(const PixelMap& colors, const Grid& grid, const SlicOptions& options) {
    const std::uint32_t row_step =
        options.row_step != 0
            ? options.row_step
            : std::clamp(colors.height / grid.rows / rows_per_cell, 1U, max_default_row_step);
    ClusterParams params = cluster_params(colors, grid, options.compactness, row_step);
    params.least_pixels = 1;
    params.rgb = options.color_space == ColorSpace::rgb ? 1 : 0;
    return params;
}

ConnectOptions connect_options(const PixelMap& map, const Grid& grid) {
    return {
        .min_size = as_u32(ceil_div(map.frame_pixels(), grid.cells() * cell_to_component_ratio)),
        .most_extras = std::max(as_u32(grid.cells()) / clusters_per_extra, extras_always_allowed)};
}

Superpixels run_method(std::string_view operation, const Device& device, Method method,
                       const Source& source, const MethodOptions& options) {
    gpu::Recorder recorder(device, operation);
    const Picture picture = prepare(recorder, method, source, oversampled(options));
    const auto next =
        std::make_shared<WarmStart>(WarmStart{method, source.view, options.color_space,
                                              picture.grid, picture.ranges, picture.colors.words});
    next->format.data = nullptr;
    const WarmStart* const earlier = WarmStart::of(options.previous).get();
    next->oversample = earlier != nullptr ? earlier->oversample : options.oversample;
    next->merged_count = earlier != nullptr ? earlier->merged_count : 0;

    const Labeling labeling = method == Method::slic ? slic(recorder, picture, options, *next)
                                                     : adaptive(recorder, picture, options, *next);
    return WarmStart::result(labeling.labels.words, labeling.count, next);
}

}  // namespace windrow::detail::segment
