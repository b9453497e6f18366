#include "segment/band_methods.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "core/extents.hpp"
#include "primitives/band_ranges.hpp"
#include "segment/band_boundaries.hpp"
#include "segment/band_clusters.hpp"
#include "segment/band_fragments.hpp"
#include "segment/band_levels.hpp"
#include "segment/merging.hpp"

namespace windrow::detail::segment {
namespace {

/// A map, and the cells that divide it.
struct Scene {
    BandMap map;
    Grid grid;
    double side;  ///< Of a cell, in the spacing's unit.
    /// Where a count was asked for, the most labels that extras may bring it to.
    std::optional<std::int64_t> count;
};

Scene prepare(gpu::Recorder& recorder, const Raster& raster, const MethodOptions& options) {
    Scene scene{
        convert(recorder, raster,
                given_ranges(recorder.operation(), raster, options.range, options.band_ranges))};
    const Box& box = scene.map.box;
    if (options.size != 0) {
        scene.side = options.size;
        if (options.oversample > 1) {
            scene.side = side_of_cells(
                box,
                static_cast<double>(grid_of_side(box, options.size).cells() * options.oversample));
        }
        scene.grid = grid_of_side(box, scene.side);
        return scene;
    }
    scene.count = std::min(options.count, max_pixels) * options.oversample;
    const auto count = static_cast<double>(*scene.count);
    scene.grid = scene.map.masked ? grid_of_mask(box, count, visible_bits(recorder, scene.map))
                                  : grid_within_count(box, count);
    scene.side = side_of_cells(box, static_cast<double>(scene.grid.cells()));
    return scene;
}

/// How many times the cost of one band that of all of them is, if they differ alike. Their noise
/// adds up as this does, so an edge in one band stands out as well among many as among few.
double evidence_of(std::int64_t bands) { return std::sqrt(static_cast<double>(bands)); }

/// A distance of `side` costs as much as one of `compactness` in lightness.
BandMetric position_metric(const Box& box, double side, double compactness) {
    constexpr double most_product = most_scaled_offset << gain_shift;
    BandMetric metric{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double gain = std::min(compactness, max_compactness) * std::sqrt(cost_unit) *
                            (1 << gain_shift) * (box.spacing[axis] / side / 16);
        metric.gain[axis] =
            static_cast<std::int32_t>(std::clamp(std::ceil(gain), 1., most_product));
        metric.reach[axis] = static_cast<std::int32_t>(most_product) / metric.gain[axis];
    }
    return metric;
}

std::uint32_t slic_weight(std::int64_t bands) {
    return std::lround(cost_unit * band_slic_weight * evidence_of(bands) /
                       static_cast<double>(bands));
}

BandMetric slic_metric(const BandMap& map, double side, double compactness) {
    BandMetric metric = position_metric(map.box, side, compactness);
    metric.weight = metric.seed_weight = slic_weight(map.bands);
    metric.most_distance = (1U << 31) / metric.weight;
    return metric;
}

BandMetric adaptive_metric(const BandMap& map, double side, double compactness,
                           std::uint32_t floor) {
    BandMetric metric = position_metric(map.box, side, compactness);
    const double evidence = cost_unit * evidence_of(map.bands);
    metric.seed_weight = slic_weight(map.bands);
    metric.variance_floor = floor * map.bands;
    metric.weight = std::lround(band_weight * evidence);
    metric.bias_per_octave =
        std::lround(band_weight * std::numbers::ln2 * evidence / (1 << bias_shift));
    metric.most_distance = (1U << 31) / ((metric.weight / metric.variance_floor) + 1);
    return metric;
}

FragmentRule fragment_rule(const Scene& scene, const BandMap& map) {
    const std::int64_t cells = scene.grid.cells();
    const std::int64_t ratio = scene.count ? cell_to_filler_ratio : cell_to_component_ratio;
    return {.min_size = ceil_div(map.pixels(), cells * ratio),
            .most_labels = scene.count,
            .sure_size = ceil_div(map.pixels() * sure_cells, cells)};
}

Components slic(gpu::Recorder& recorder, Scene scene, const SlicOptions& options,
                const SlicVariant& variant) {
    const auto step_of = [&](std::uint32_t pixels, std::uint32_t cells) {
        return options.row_step != 0
                   ? as_u32(options.row_step)
                   : std::clamp(pixels / cells / rows_per_cell, 1U, max_default_row_step);
    };
    const PerAxis size = scene.map.size();
    const FragmentRule rule = fragment_rule(scene, scene.map);
    Array labels = pixel_words(recorder, scene.map.pixels());
    Array means;
    {
        BandClusters clusters = BandClusters::seed(
            recorder, scene.map, slic_metric(scene.map, scene.side, options.compactness),
            scene.grid, {1, step_of(size[1], scene.grid.rows), step_of(size[2], scene.grid.slices)},
            labels);
        for (int round = 1; round < options.iterations; ++round) {
            clusters.assign_counted(labels);
            clusters.update(labels, 1);
            if (variant.zero) {
                const double compactness = std::min(options.compactness, max_compactness);
                clusters.limit_weights(labels, std::lround(compactness * compactness * cost_unit));
            }
        }
        clusters.assign(labels);
        means = clusters.centers().means;
    }
    if (!variant.connected) {
        return {labels};
    }
    scene.map.levels = {};  // Their memory serves the pieces.
    return join_fragments(recorder, std::move(labels), scene.map.extent(), means, scene.map.words(),
                          rule);
}

/// Connected labels on their way down a pyramid.
class BandDescent {
public:
    /// Halves each axis while its cells are long enough. The last map made is sharpened.
    BandDescent(gpu::Recorder& recorder, const Scene& scene, const MethodOptions& options)
        : recorder_(recorder),
          scene_(scene),
          options_(options),
          side_(scene.side),
          maps_{scene.map} {
        const PerAxis cells{scene.grid.columns, scene.grid.rows, scene.grid.slices};
        const double shrinkable =
            options.oversample > 1 ? oversampled_shrinkable_side : shrinkable_side;
        while (true) {
            PerAxis halved{};
            for (std::size_t axis = 0; axis < 3; ++axis) {
                halved[axis] = maps_.back().size()[axis] >= shrinkable * cells[axis] ? 1 : 0;
            }
            if (halved == PerAxis{}) {
                break;
            }
            maps_.push_back(shrink(recorder, maps_.back(), halved));
            halvings_.push_back(halved);
        }
        if (maps_.size() > 1) {
            maps_.back() = sharpen(recorder, maps_.back());
        }
    }

    [[nodiscard]] const Components& found() const { return found_; }

    /// Clusters the coarsest map, connects the labels, and moves their boundaries there.
    void start() {
        Array labels = pixel_words(recorder_, map().pixels());
        const BandMetric metric =
            adaptive_metric(map(), side_, options_.compactness * band_clustering_compactness,
                            band_clustering_floor);
        BandClusters clusters =
            BandClusters::seed(recorder_, map(), metric, scene_.grid, {1, 1, 1}, labels);
        clusters.assign(labels);
        for (int round = 1; round < options_.iterations; ++round) {
            clusters.update(labels,
                            ceil_div(map().pixels(), scene_.grid.cells() * cell_to_starved_ratio));
            clusters.assign(labels);
        }
        found_ =
            join_fragments(recorder_, std::move(labels), map().extent(), clusters.centers().means,
                           map().words(), fragment_rule(scene_, map()));
        settle(coarsest_passes, found_.count.read<std::uint32_t>()[0]);
    }

    void descend_to(std::size_t level) {
        while (halvings_.size() > level) {
            const PerAxis halved = halvings_.back();
            halvings_.pop_back();
            maps_.pop_back();
            found_.labels = enlarge(recorder_, found_.labels, map(), halved);
            std::ranges::transform(scale_, halved, scale_.begin(), std::plus());
            for (int pass = 0; pass < finer_passes; ++pass) {
                move_once(pass);
            }
        }
    }

    /// Shrinking closes thin gaps in a mask, and no label may span one.
    void part_at_gaps() {
        found_ = join_fragments(recorder_, std::move(found_.labels), map().extent(), centers_.means,
                                map().words(), fragment_rule(scene_, map()));
    }

    /// Merges the `parts` labels down to `count`. Waits.
    void merge_down(std::int64_t parts, std::int64_t count) {
        const Regions regions(found_.labels.reshape(pixel_shape(map().extent())), parts);
        const Regions merged = cut_merges(recorder_, merge_levels(recorder_, regions, map(), count),
                                          regions.labels(), count);
        found_ = {merged.labels(), upload(recorder_.device(), std::array{as_u32(merged.count())})};
        side_ = side_of_cells(
            scene_.map.box,
            static_cast<double>(scene_.grid.cells() * merged.count()) / static_cast<double>(parts));
        settle(finer_passes, merged.count());
    }

private:
    [[nodiscard]] const BandMap& map() const { return maps_.back(); }

    [[nodiscard]] BandMetric boundary_metric() const {
        return adaptive_metric(map(), side_, options_.compactness, band_boundary_floor);
    }

    /// Moves the boundaries of `count` labels, with new centres before each pass.
    void settle(int passes, std::int64_t count) {
        // Its end lets a GPU start on these passes while the next are recorded.
        gpu::Recorder recorder(recorder_.device(), recorder_.operation());
        BandClusters regions(recorder, map(), boundary_metric(), std::max<std::int64_t>(count, 1));
        centers_ = regions.centers();
        scale_ = {};
        for (int pass = 0; pass < passes; ++pass) {
            regions.update(found_.labels);
            move_once(pass);
        }
    }

    void move_once(int pass) const {
        const BandMetric metric = boundary_metric();
        BandBoundaryParams params{.size = map().size(),
                                  .scale = scale_,
                                  .gain = metric.gain,
                                  .reach = metric.reach,
                                  .most_distance = metric.most_distance,
                                  .reversed = as_u32(pass % 2)};
        weigh_neighbors(params);
        move_boundaries(recorder_, params, map(), centers_, found_.labels);
    }

    /// A neighbour counts by the inverse of its distance, as the area of a face does. Together they
    /// count the same whatever the axes.
    void weigh_neighbors(BandBoundaryParams& params) const {
        const Box& box = map().box;
        std::array<double, 6> weights{};
        double sum = 0;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const std::size_t a = (axis + 1) % 3;
            const std::size_t b = (axis + 2) % 3;
            const double diagonal =
                std::sqrt((box.spacing[a] * box.spacing[a]) + (box.spacing[b] * box.spacing[b]));
            weights[axis] = box.sides[axis] > 1 ? 1 / box.spacing[axis] : 0;
            weights[3 + axis] = std::min(box.sides[a], box.sides[b]) > 1 ? 1 / diagonal : 0;
            sum += (2 * weights[axis]) + (4 * weights[3 + axis]);
        }
        double cost = sum > 0 ? surrounded_cost * cost_unit / sum : 0;
        for (std::size_t level = 0; level < std::min<std::size_t>(halvings_.size(), 3); ++level) {
            cost *= edge_cost_decay;
        }
        const double nearest = std::max({weights[0], weights[1], weights[2]});
        for (std::size_t axis = 0; axis < 3; ++axis) {
            params.deferred[axis] = weights[axis] * deferred_spacing < nearest ? 1 : 0;
            params.face_costs[axis] = std::lround(cost * weights[axis]);
            params.edge_costs[axis] = std::lround(cost * weights[3 + axis]);
        }
    }

    gpu::Recorder& recorder_;
    const Scene& scene_;
    const MethodOptions& options_;
    double side_;                    ///< Of a typical label.
    std::vector<BandMap> maps_;      ///< From the full size to the one that the labels are of.
    std::vector<PerAxis> halvings_;  ///< From each of those to the next.
    Components found_;
    BandCenters centers_;
    PerAxis scale_{};
};

/// How many regions the `parts` that oversampling gave are merged down to.
std::int64_t merged_count(const Scene& scene, const MethodOptions& options, std::int64_t parts) {
    if (options.size == 0) {
        return options.count;
    }
    const std::int64_t cells = grid_of_side(scene.map.box, options.size).cells();
    return scene.map.masked ? ceil_div(cells * parts, scene.grid.cells()) : cells;
}

Components adaptive(gpu::Recorder& recorder, const Scene& scene, const MethodOptions& options) {
    const bool merges = options.oversample > 1;
    BandDescent descent(recorder, scene, options);
    descent.start();
    descent.descend_to(merges && !scene.map.masked ? merging_level : 0);
    if (scene.map.masked) {
        descent.part_at_gaps();
    }
    if (merges) {
        const std::int64_t parts = descent.found().count.read<std::uint32_t>()[0];
        if (const std::int64_t count = merged_count(scene, options, parts); parts > count) {
            descent.merge_down(parts, count);
        }
        descent.descend_to(0);
    }
    return descent.found();
}

}  // namespace

Superpixels run_on_bands(std::string_view operation, Method method, const Raster& raster,
                         const MethodOptions& options) {
    gpu::Recorder recorder(raster.device(), operation);
    Scene scene = prepare(recorder, raster, options);
    const Components found = method == Method::slic ? slic(recorder, std::move(scene), options, {})
                                                    : adaptive(recorder, scene, options);
    return WarmStart::of_bands(found.labels.reshape(pixel_shape(raster.extent)), found.count,
                               raster.extent);
}

Array slic_variant(const Image& image, const SlicOptions& options, const SlicVariant& variant) {
    constexpr std::string_view name = "slic";
    const Raster raster = checked_bands(name, image, options);
    MethodOptions own{options};
    own.compactness *=
        std::sqrt(static_cast<double>(slic_weight(raster.channels.count)) / cost_unit);
    gpu::Recorder recorder(raster.device(), name);
    return slic(recorder, prepare(recorder, raster, own), own, variant)
        .labels.reshape(pixel_shape(raster.extent));
}

}  // namespace windrow::detail::segment
