#include "segment/methods.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/arithmetic.hpp"
#include "segment/boundaries.hpp"

namespace windrow::detail::segment {
namespace {

const LabTables& lab_tables(Method method) {
    static const LabTables for_slic(slic_chroma_steps);
    static const LabTables for_adaptive(adaptive_chroma_steps);
    return method == Method::slic ? for_slic : for_adaptive;
}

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
    return connect(recorder, assignment, next.centers, min_component_size(colors, picture.grid));
}

/// From the full size down to where cells are about 4 to 8 pixels wide.
std::vector<PixelMap> pyramid_of(gpu::Recorder& recorder, const Picture& picture) {
    std::vector<PixelMap> maps{picture.colors};
    while (maps.back().width >= shrinkable_side * picture.grid.columns &&
           maps.back().height >= shrinkable_side * picture.grid.rows) {
        maps.push_back(shrink(recorder, maps.back()));
    }
    return maps;
}

/// One pass over the map that lies `level` halvings from full size, and `scale` from the
/// coarsest.
BoundaryParams pass_params(const ClusterParams& coarsest, const PixelMap& colors, std::size_t level,
                           std::uint32_t scale, double compactness, int pass) {
    double cost = edge_cost * 1024 / 4;
    for (std::size_t i = 0; i < std::min<std::size_t>(level, 3); ++i) {
        cost *= edge_cost_decay;
    }
    const std::int32_t cell_side = coarsest.cell_side << scale;
    return {.width = colors.width,
            .height = colors.height,
            .frames = colors.frames,
            .labels = coarsest.labels,
            .scale = scale,
            .gain = position_gain(compactness, cell_side),
            .reach = 3 * cell_side,
            .edge_cost = static_cast<std::int32_t>(cost),
            .reversed = static_cast<std::uint32_t>(pass % 2)};
}

void cluster(gpu::Recorder& recorder, const PixelMap& colors, const ClusterParams& params,
             const SlicOptions& options, const PixelMap& assignment, WarmStart& next) {
    Clusters clusters = start(recorder, colors, params, options, next);
    clusters.assign(assignment);
    for (int round = 1; round < options.iterations; ++round) {
        clusters.update(assignment);
        clusters.assign(assignment);
    }
    next.centers = clusters.centers();
}

Labeling adaptive(gpu::Recorder& recorder, const Picture& picture, const SlicOptions& options,
                  WarmStart& next) {
    const std::vector<PixelMap> maps = pyramid_of(recorder, picture);
    const PixelMap& coarsest = maps.back();
    ClusterParams params =
        cluster_params(coarsest, picture.grid, options.compactness * clustering_compactness, 1);
    params.adaptive = 1;

    const PixelMap assignment = coarsest.empty_like();
    cluster(recorder, coarsest, params, options, assignment, next);

    // Room for every cluster, every large component and the first pixel's. Only the crumbs of a
    // mask can be more, and they are told apart again below.
    const std::uint32_t min_size = min_component_size(coarsest, picture.grid);
    params.labels = std::min(coarsest.frame_pixels(),
                             picture.grid.cells() + (coarsest.frame_pixels() / min_size) + 1);
    Labeling labeling = connect(recorder, assignment, next.centers, min_size, params.labels);

    if (!on_gpu(recorder)) {
        // The CPU knows how many there are.
        params.labels = std::clamp(labeling.count.read<std::uint32_t>()[0], 1U, params.labels);
        labeling.centers = labeling.centers.slice(0, std::int64_t{4} * params.labels);
    }

    Clusters regions(recorder, coarsest, params, labeling.centers);
    for (std::uint32_t scale = 0; scale < maps.size(); ++scale) {
        const std::size_t level = maps.size() - 1 - scale;
        const PixelMap& colors = maps[level];
        if (scale != 0) {
            labeling.labels = enlarge(recorder, labeling.labels, colors);
        }
        for (int pass = 0; pass < (scale == 0 ? coarsest_passes : finer_passes); ++pass) {
            if (scale == 0) {
                regions.update(labeling.labels);
            }
            move_boundaries(recorder,
                            pass_params(params, colors, level, scale, options.compactness, pass),
                            colors, regions.centers(), labeling.labels);
        }
    }
    if (!picture.masked) {
        return labeling;
    }
    // Shrinking closes thin gaps in a mask, and no label may span one.
    return connect(recorder, labeling.labels, regions.centers(),
                   min_component_size(picture.colors, picture.grid));
}

}  // namespace

Picture prepare(gpu::Recorder& recorder, Method method, const Source& source,
                const SlicOptions& options) {
    const WarmStart* const earlier = WarmStart::of(options.previous).get();
    Picture picture{.masked = source.may_hide_pixels()};
    picture.ranges = find_ranges(recorder, source, options.range,
                                 earlier != nullptr ? earlier->ranges : Array());
    picture.colors =
        convert(recorder, source, picture.ranges,
                options.color_space == ColorSpace::lab ? &lab_tables(method) : nullptr);
    const std::int64_t width = source.view.width;
    const std::int64_t height = source.view.height;
    const auto count = static_cast<double>(options.count);
    if (earlier != nullptr) {
        picture.grid = earlier->grid;
        hold_still(
            recorder,
            {earlier->colors.to(recorder.device()), picture.colors.width, picture.colors.height},
            picture.colors);
    } else if (options.size != 0) {
        picture.grid = grid_of_size(width, height, options.size);
    } else if (picture.masked) {
        picture.grid = grid_of_mask(width, height, count, visible_bits(recorder, picture.colors));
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
    params.rgb = options.color_space == ColorSpace::rgb ? 1 : 0;
    return params;
}

std::uint32_t min_component_size(const PixelMap& map, const Grid& grid) {
    return ceil_div(map.frame_pixels(), grid.cells() * cell_to_component_ratio);
}

Superpixels run_method(std::string_view operation, const Device& device, Method method,
                       const Source& source, const SlicOptions& options) {
    gpu::Recorder recorder(device, operation);
    const Picture picture = prepare(recorder, method, source, options);
    const auto next =
        std::make_shared<WarmStart>(WarmStart{method, source.view, options.color_space,
                                              picture.grid, picture.ranges, picture.colors.words});
    next->format.data = nullptr;
    const Labeling labeling =
        (method == Method::slic ? slic : adaptive)(recorder, picture, options, *next);
    return WarmStart::result(labeling.labels.words, labeling.count, next);
}

}  // namespace windrow::detail::segment
