// Filters, superpixels, regions and tiles.

#include <windrow/components.hpp>
#include <windrow/filters.hpp>
#include <windrow/regions.hpp>
#include <windrow/superpixels.hpp>
#include <windrow/tiles.hpp>

#include "gaussian.hpp"
#include "glue.hpp"
#include "segment/methods.hpp"

namespace windrow::python {
namespace {

using detail::WarmStart;

void bind_filters(nb::module_& module) {
    define(module, "median",
           [](Arguments a) { return unlocked(median, a["image"], {.size = a["size"]}); });
    define(module, "bilateral", [](Arguments a) {
        return unlocked(bilateral, a["image"],
                        {.radius = a["radius"],
                         .sigma_space = a["sigma_space"],
                         .sigma_color = a["sigma_color"]});
    });
    define(module, "denoise", [](Arguments a) {
        return unlocked(denoise, a["image"],
                        {.median = a["median"],
                         .radius = a["radius"],
                         .sigma_space = a["sigma_space"],
                         .sigma_color = a["sigma_color"]});
    });
    define(module, "gaussian",
           [](Arguments a) { return unlocked(gaussian, a["image"], a["sigma_y"], a["sigma_x"]); });
}

/// The members that both methods have.
template <class Options>
Options common_options(const Arguments& a) {
    return {.count = a["count"],
            .size = a["size"],
            .compactness = a["compactness"],
            .iterations = a["iterations"],
            .mask = a["mask"],
            .range = a["range"].range(),
            .previous = a["previous"]};
}

SlicOptions slic_options(const Arguments& a) {
    auto options = common_options<SlicOptions>(a);
    options.color_space = a["color_space"];
    options.row_step = a["row_step"];
    return options;
}

nb::tuple to_tuple(const Superpixels& result) {
    // Without its labels, which a later call does not need and which may fill a GPU's memory.
    const auto& next = WarmStart::of(result);
    const nb::object warm_start = next ? nb::cast(WarmStart::result({}, {}, next)) : nb::none();
    return nb::make_tuple(result.labels, result.count, warm_start);
}

/// A warm start as numbers and NumPy arrays, for a pickle.
nb::dict warm_start_state(const Superpixels& result) {
    const WarmStart& start = *WarmStart::of(result);
    const auto read = [](const Array& array) { return nb::cast(array).attr("read")(); };
    nb::dict state;
    state["method"] = static_cast<int>(start.method);
    state["width"] = start.format.width;
    state["height"] = start.format.height;
    state["dtype"] = static_cast<int>(start.format.dtype);
    state["color_space"] = static_cast<int>(start.color_space);
    state["columns"] = start.grid.columns;
    state["rows"] = start.grid.rows;
    state["ranges"] = read(start.ranges);
    state["colors"] = read(start.colors);
    state["seeds"] = read(start.seeds);
    state["centers"] = read(start.centers);
    return state;
}

Superpixels restore_warm_start(const Arguments& a) {
    return WarmStart::result(
        {}, {},
        std::make_shared<const WarmStart>(
            WarmStart{.method = a["method"],
                      .format = {.width = a["width"], .height = a["height"], .dtype = a["dtype"]},
                      .color_space = a["color_space"],
                      .grid = {.columns = a["columns"], .rows = a["rows"]},
                      .ranges = a["ranges"],
                      .colors = a["colors"],
                      .seeds = a["seeds"],
                      .centers = a["centers"]}));
}

void bind_superpixels(nb::module_& module) {
    nb::class_<Superpixels>(module, "Superpixels").def("state", &warm_start_state);
    define(module, "warm_start", restore_warm_start);
    define(module, "value_range", [](Arguments a) {
        const ValueRange range = unlocked(value_range, a["image"], a["mask"]);
        return nb::make_tuple(range.low, range.high);
    });
    define(module, "superpixels", [](Arguments a) {
        return to_tuple(unlocked(superpixels, a["image"], common_options<SuperpixelsOptions>(a)));
    });
    define(module, "superpixels_batch", [](Arguments a) {
        return to_tuple(
            unlocked(superpixels_batch, a["images"], common_options<SuperpixelsOptions>(a)));
    });
    define(module, "slic",
           [](Arguments a) { return to_tuple(unlocked(slic, a["image"], slic_options(a))); });
    define(module, "slic_batch", [](Arguments a) {
        return to_tuple(unlocked(slic_batch, a["images"], slic_options(a)));
    });
    define(module, "slic_hybrid", [](Arguments a) {
        return to_tuple(unlocked(slic_hybrid, a["image"], a["gpu"], slic_options(a)));
    });
    define(module, "connected_components", [](Arguments a) {
        const Components result =
            unlocked(connected_components, a["values"], {.connectivity = a["connectivity"]});
        return nb::make_tuple(result.labels, result.count);
    });
}

/// Calls a step of the SlicSteps in `a` with the named arrays.
template <auto step, class... Names>
auto take_step(const Arguments& a, Names... names) {
    return unlocked(
        +[](const SlicSteps& steps, std::conditional_t<true, const Array&, Names>... arrays) {
            return (steps.*step)(arrays...);
        },
        a["steps"], a[names]...);
}

void bind_slic_steps(nb::module_& module) {
    const nb::class_<SlicSteps> steps(module, "SlicSteps");
    define(module, "slic_steps", [](Arguments a) {
        const Image image = a["image"];
        const auto make =
            +[](const Image& of, const SlicOptions& with) { return SlicSteps(of, with); };
        return nb::make_tuple(unlocked(make, image, slic_options(a)), image.device());
    });
    define(module, "initial_centers",
           [](Arguments a) { return take_step<&SlicSteps::initial_centers>(a); });
    define(module, "assign",
           [](Arguments a) { return take_step<&SlicSteps::assign>(a, "centers"); });
    define(module, "update",
           [](Arguments a) { return take_step<&SlicSteps::update>(a, "assignment", "centers"); });
    define(module, "connect", [](Arguments a) {
        return to_tuple(take_step<&SlicSteps::connect>(a, "assignment", "centers"));
    });
}

Regions regions_of(const Arguments& a) {
    const Array labels = a["labels"];
    if (!a["rows"].is_none()) {
        return {labels, a["rows"].as<std::int64_t>()};
    }
    const Unlocked scope;
    return {labels};
}

void bind_regions(nb::module_& module) {
    define(module, "regions", [](Arguments a) { return regions_of(a).count(); });
    define(module, "region_stats", [](Arguments a) {
        const RegionStats stats = unlocked(region_stats, regions_of(a), a["image"]);
        return stats.mean ? nb::make_tuple(stats.area, stats.centroid, stats.bounds, stats.mean,
                                           stats.variance)
                          : nb::make_tuple(stats.area, stats.centroid, stats.bounds);
    });
    define(module, "region_adjacency", [](Arguments a) {
        const Adjacency graph = unlocked(region_adjacency, regions_of(a));
        return nb::make_tuple(graph.edges, graph.lengths);
    });
    define(module, "merge_regions", [](Arguments a) {
        const Regions merged = unlocked(merge_regions, regions_of(a), a["image"],
                                        {.tolerance = a["tolerance"], .count = a["count"]});
        return nb::make_tuple(merged.labels(), merged.count());
    });
    define(module, "region_mean",
           [](Arguments a) { return unlocked(region_mean, regions_of(a), a["features"]); });
    define(module, "paint_regions",
           [](Arguments a) { return unlocked(paint_regions, a["labels"], a["values"]); });
    define(module, "mean_colors",
           [](Arguments a) { return unlocked(mean_colors, regions_of(a), a["image"]); });
    define(module, "draw_boundaries", [](Arguments a) {
        const std::vector<Argument> color = a["color"].items(3);
        return unlocked(draw_boundaries, a["labels"], a["image"],
                        {.color = {color[0].as<std::uint8_t>(), color[1].as<std::uint8_t>(),
                                   color[2].as<std::uint8_t>()}});
    });
}

GridOptions grid_options(const Arguments& a) {
    return {.tile = a["tile"],
            .overlap = a["overlap"],
            .tile_height = a["tile_height"],
            .multiple = a["multiple"]};
}

TensorFormat tensor_format(const Arguments& a) {
    return {.layout = a["layout"],
            .range = a["range"],
            .mean = a["mean"].list<double>(),
            .deviation = a["deviation"].list<double>(),
            .swap_red_blue = a["swap_red_blue"]};
}

CutOptions cut_options(const Arguments& a) {
    return {.format = tensor_format(a),
            .dtype = a["dtype"],
            .channels = a["channels"],
            .padding = a["padding"],
            .pad_value = a["pad_value"]};
}

Rect to_rect(const Argument& argument) {
    const std::vector<Argument> sides = argument.items(4);
    return {sides[0], sides[1], sides[2], sides[3]};
}

Array cut_any_tiles(const Arguments& a) {
    if (nb::isinstance<TileGrid>(a["grid"].object())) {
        return unlocked<Array, const Image&, const TileGrid&, const CutOptions&>(
            cut_tiles, a["frame"], a["grid"], cut_options(a));
    }
    std::vector<Rect> rects;
    for (const Argument& rect : a["grid"].items()) {
        rects.push_back(to_rect(rect));
    }
    return unlocked<Array, const Image&, const std::vector<Rect>&, const CutOptions&>(
        cut_tiles, a["frame"], rects, cut_options(a));
}

Image map_with_callable(const Arguments& a) {
    const Image frame = a["frame"];
    const nb::handle function = a["function"].object();
    const MapOptions options{.grid = grid_options(a),
                             .cut = cut_options(a),
                             .blend = a["blend"],
                             .batch_size = a["batch_size"],
                             .check_finite = a["check_finite"]};
    Unlocked scope;
    const auto apply = [&](const Array& tiles) {
        return scope.call_python([&] { return nb::cast<Array>(function(tiles)); });
    };
    return map_tiles(frame, apply, options);
}

void bind_tiles(nb::module_& module) {
    nb::class_<TileGrid>(module, "TileGrid")
        .def("width", &TileGrid::width)
        .def("height", &TileGrid::height)
        .def("overlap", &TileGrid::overlap)
        .def("tile_width", &TileGrid::tile_width)
        .def("tile_height", &TileGrid::tile_height)
        .def("columns", &TileGrid::columns)
        .def("rows", &TileGrid::rows)
        .def("rect", [](const TileGrid& grid, std::int64_t index) {
            const Rect rect = grid.rect(index);
            return nb::make_tuple(rect.x, rect.y, rect.width, rect.height);
        });
    define(module, "tile_grid",
           [](Arguments a) { return TileGrid(a["width"], a["height"], grid_options(a)); });
    define(module, "cut_tiles", cut_any_tiles);
    define(module, "stitch_tiles", [](Arguments a) {
        return unlocked(stitch_tiles, a["tiles"], a["grid"],
                        {.format = tensor_format(a),
                         .dtype = a["dtype"],
                         .blend = a["blend"],
                         .check_finite = a["check_finite"]});
    });
    define(module, "map_tiles", map_with_callable);
}

}  // namespace

void bind_vision(nb::module_& module) {
    bind_filters(module);
    bind_superpixels(module);
    bind_slic_steps(module);
    bind_regions(module);
    bind_tiles(module);
}

}  // namespace windrow::python
