#include <windrow/elementwise.hpp>
#include <windrow/polygons.hpp>
#include <windrow/regions.hpp>

#include "glue.hpp"
#include "ranges.hpp"

namespace windrow::python {
namespace {

Regions regions_of(const Arguments& a) {
    const Array labels = a["labels"];
    if (!a["counts"].is_none()) {
        Superpixels batch;
        batch.labels = labels;
        batch.count = a["counts"];
        const Unlocked scope;
        return {batch};
    }
    if (!a["rows"].is_none()) {
        return {labels, a["rows"].as<std::int64_t>()};
    }
    const Unlocked scope;
    return {labels};
}

nb::object or_none(const Array& column) { return column ? nb::cast(column) : nb::none(); }

/// Pixels where `mask`, if any, is 0 belong to no region.
Array mean_in_mask(const Regions& regions, const Array& features, const Array& mask) {
    const Array labels = regions.labels();
    return region_mean(
        mask ? Regions(select(mask.reshape(labels.shape()), labels, 0), regions.count()) : regions,
        features);
}

nb::tuple to_tuple(const Regions& regions) {
    return nb::make_tuple(regions.labels(), regions.count());
}

Polygons polygons_of(const Arguments& a) {
    const auto offsets = [&](const char* name) { return a[name].as<Array>().read<std::int32_t>(); };
    Polygons polygons{
        {}, offsets("ring_offsets"), offsets("polygon_offsets"), offsets("region_offsets")};
    const Array points = a["points"];
    polygons.points.resize(points.size() / 2);
    points.read_bytes(std::as_writable_bytes(std::span(polygons.points)));
    return polygons;
}

/// Of item(0) to item(size - 1), which the garbage collector has no need to visit.
template <class Item>
nb::object untracked_tuple(Py_ssize_t size, const Item& item) {
    nb::object tuple = nb::steal(PyTuple_New(size));
    if (!tuple.is_valid()) {
        throw nb::python_error();
    }
    PyObject_GC_UnTrack(tuple.ptr());
    for (Py_ssize_t i = 0; i < size; ++i) {
        PyTuple_SetItem(tuple.ptr(), i, item(i).release().ptr());
    }
    return tuple;
}

/// Each ring as a tuple of points, which share their integers. Python would take longer over this
/// than the outlines took.
nb::list ring_tuples(const Polygons& polygons) {
    std::vector<std::pair<std::int32_t, nb::object>> recent(1 << 13);
    const auto integer = [&](std::int32_t value) {
        auto& [held, object] = recent[static_cast<std::uint32_t>(value) % recent.size()];
        if (!object.is_valid() || held != value) {
            held = value;
            object = nb::int_(value);
        }
        return object;
    };
    const auto& offsets = polygons.ring_offsets;
    nb::list rings;
    for (std::size_t end = 1; end < offsets.size(); ++end) {
        const auto size = std::max<Py_ssize_t>(Py_ssize_t{offsets[end]} - offsets[end - 1], 0);
        rings.append(untracked_tuple(size, [&](Py_ssize_t i) {
            const auto point = polygons.points.at(offsets[end - 1] + i);
            return untracked_tuple(2, [&](Py_ssize_t axis) { return integer(point[axis]); });
        }));
    }
    return rings;
}

void bind_polygons(nb::module_& module) {
    define(module, "ring_tuples", [](Arguments a) { return ring_tuples(polygons_of(a)); });
    define(module, "region_polygons", [](Arguments a) {
        const Polygons found =
            unlocked(region_polygons, regions_of(a), {.tolerance = a["tolerance"]});
        const Device host = Device::cpu();
        return nb::make_tuple(upload(host, std::as_bytes(std::span(found.points)), DType::i32,
                                     {std::ssize(found.points), 2}),
                              upload(host, found.ring_offsets), upload(host, found.polygon_offsets),
                              upload(host, found.region_offsets));
    });
    define(module, "to_geojson", [](Arguments a) {
        const std::string text = unlocked(to_geojson, polygons_of(a));
        return nb::str(text.data(), text.size());
    });
}

void bind_merging(nb::module_& module) {
    define(module, "merge_regions", [](Arguments a) {
        MergeOptions options =
            with_ranges(MergeOptions{.tolerance = a["tolerance"], .count = a["count"]}, a["range"]);
        if (!a["method"].is_none()) {
            options.method = a["method"].as<MergeMethod>();
        }
        return to_tuple(unlocked(merge_regions, regions_of(a), a["image"], options));
    });
    const nb::class_<MergeTree> trees(module, "MergeTree");
    define(module, "merge_tree", [](Arguments a) {
        const auto make =
            +[](const Regions& regions, const Image& image, const MergeTreeOptions& options) {
                return MergeTree(regions, image, options);
            };
        const MergeTree tree =
            unlocked(make, regions_of(a), a["image"], with_ranges(MergeTreeOptions{}, a["range"]));
        return nb::make_tuple(tree, tree.min_count(), tree.max_count());
    });
    define(module, "cut", [](Arguments a) {
        const auto cut = +[](const MergeTree& tree, std::int64_t count) { return tree.cut(count); };
        return to_tuple(unlocked(cut, a["tree"], a["count"]));
    });
}

}  // namespace

void bind_regions(nb::module_& module) {
    define(module, "regions", [](Arguments a) { return regions_of(a).count(); });
    define(module, "batch_regions", [](Arguments a) { return to_tuple(regions_of(a)); });
    define(module, "region_stats", [](Arguments a) {
        const RegionStats stats = unlocked(region_stats, regions_of(a), a["image"]);
        return nb::make_tuple(stats.area, stats.centroid, stats.bounds, or_none(stats.mean),
                              or_none(stats.variance), or_none(stats.minimum),
                              or_none(stats.maximum), or_none(stats.batch));
    });
    define(module, "region_shapes", [](Arguments a) {
        const RegionShapes shapes =
            unlocked(region_shapes, regions_of(a),
                     {.spacing = a["spacing"].is_none() ? std::vector<double>()
                                                        : a["spacing"].list<double>()});
        return nb::make_tuple(shapes.axis_major_length, shapes.axis_minor_length,
                              or_none(shapes.eccentricity), or_none(shapes.orientation),
                              or_none(shapes.perimeter));
    });
    define(module, "region_adjacency", [](Arguments a) {
        const Adjacency graph = unlocked(region_adjacency, regions_of(a));
        return nb::make_tuple(graph.edges, graph.lengths);
    });
    bind_merging(module);
    bind_polygons(module);
    define(module, "region_mean", [](Arguments a) {
        return unlocked(mean_in_mask, regions_of(a), a["features"], a["mask"]);
    });
    define(module, "paint_regions",
           [](Arguments a) { return unlocked(paint_regions, a["labels"], a["values"]); });
    define(module, "drop_regions", [](Arguments a) {
        const Regions kept =
            unlocked(drop_regions, regions_of(a),
                     {.min_area = a["min_area"], .max_area = a["max_area"], .border = a["border"]});
        return nb::make_tuple(kept.labels(), kept.count());
    });
    define(module, "mean_colors",
           [](Arguments a) { return unlocked(mean_colors, regions_of(a), a["image"]); });
    define(module, "draw_boundaries", [](Arguments a) {
        const std::vector<Argument> color = a["color"].items(3);
        return unlocked(draw_boundaries, a["labels"], a["image"],
                        {.color = {color[0].as<std::uint8_t>(), color[1].as<std::uint8_t>(),
                                   color[2].as<std::uint8_t>()}});
    });
}

}  // namespace windrow::python
