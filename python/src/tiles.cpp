#include <windrow/tiles.hpp>

#include "glue.hpp"

namespace windrow::python {
namespace {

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
        return scope.call_python([&] { return nb::cast<Array>(invoke_python(function, tiles)); });
    };
    return map_tiles(frame, apply, options);
}

}  // namespace

void bind_tiles(nb::module_& module) {
    nb::class_<TileGrid>(module, "TileGrid")
        .def("width", &TileGrid::width)
        .def("height", &TileGrid::height)
        .def("overlap", &TileGrid::overlap)
        .def("tile_width", &TileGrid::tile_width)
        .def("tile_height", &TileGrid::tile_height)
        .def("columns", &TileGrid::columns)
        .def("rows", &TileGrid::rows)
        .def("rect", [](const TileGrid& grid, nb::handle index) {
            const Rect rect = grid.rect(Argument("rect", "index", index));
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

}  // namespace windrow::python
