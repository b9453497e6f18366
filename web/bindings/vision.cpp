// Filters, superpixels, regions and tracing.

#include <windrow/filters.hpp>
#include <windrow/polygons.hpp>
#include <windrow/resize.hpp>
#include <windrow/trace.hpp>

#include "bindings/call.hpp"

namespace windrow::web {
namespace {

constexpr std::string_view preset_names = "auto art line pixel photo";

Image image_at(const Call& call, int index) { return call.argument(index, "image").image(); }

Regions regions_of(const Call& call) { return call.argument(0, "regions").regions(); }

/// For calls that need no count.
Array labels_of(const Call& call) {
    const Value regions = call.argument(0, "labels");
    return regions.member("labels").is_given() ? regions.member("labels").array() : regions.array();
}

/// What bilateral() and denoise() share.
Options smoothing(const Call& call, auto& options) {
    return call.options()("radius", options.radius)("sigma_space", options.sigma_space)(
        "sigma_color", options.sigma_color)("range", options.range);
}

void add_filters(Operations& table) {
    table["median"] = [](Call& call) {
        MedianOptions options;
        call.options()("size", options.size).finish();
        return call.result(median(image_at(call, 0), options));
    };
    table["bilateral"] = [](Call& call) {
        BilateralOptions options;
        smoothing(call, options).finish();
        return call.result(bilateral(image_at(call, 0), options));
    };
    table["denoise"] = [](Call& call) {
        DenoiseOptions options;
        smoothing(call, options)("median", options.median).finish();
        return call.result(denoise(image_at(call, 0), options));
    };
    table["gaussian"] = [](Call& call) {
        GaussianOptions options;
        call.options()("sigma", options.sigma).finish();
        return call.result(gaussian(image_at(call, 0), options));
    };
    table["resize"] = [](Call& call) {
        ResizeOptions options;
        call.options()("method", options.method, "area cubic lanczos").finish();
        return call.result(resize(image_at(call, 0), call.argument(1, "width").integer(),
                                  call.argument(2, "height").integer(), options));
    };
}

/// What superpixels() and slic() share.
Options clustering(const Call& call, auto& options) {
    Options given = call.options();
    given("count", options.count)("size", options.size)("compactness", options.compactness);
    given("iterations", options.iterations)("mask", options.mask)("range", options.range);
    return given("previous", options.previous);
}

void add_segmenting(Operations& table) {
    table["superpixels"] = [](Call& call) {
        SuperpixelsOptions options;
        clustering(call, options)("oversample", options.oversample).finish();
        return call.result(superpixels(image_at(call, 0), options));
    };
    table["slic"] = [](Call& call) {
        SlicOptions options;
        Options given = clustering(call, options);
        given("color_space", options.color_space, "lab rgb")("row_step", options.row_step).finish();
        return call.result(slic(image_at(call, 0), options));
    };
    table["connected_components"] = [](Call& call) {
        ComponentsOptions options;
        call.options()("connectivity", options.connectivity).finish();
        return call.result(
            Regions(connected_components(call.argument(0, "values").array(), options)));
    };
    table["merge_regions"] = [](Call& call) {
        MergeOptions options;
        Options given = call.options();
        if (const Value method = given.take("method"); method.is_given()) {
            options.method = static_cast<MergeMethod>(method.choice("variance color"));
        }
        given("count", options.count)("tolerance", options.tolerance)("range", options.range);
        given.finish();
        return call.result(merge_regions(regions_of(call), image_at(call, 1), options));
    };
    table["drop_regions"] = [](Call& call) {
        DropOptions options;
        Options given = call.options();
        given("min_area", options.min_area)("max_area", options.max_area);
        given("border", options.border).finish();
        return call.result(drop_regions(regions_of(call), options));
    };
}

void add_measuring(Operations& table) {
    table["region_stats"] = [](Call& call) {
        call.options().finish();
        const bool has_image = call.argument(1, "image").is_given();
        const RegionStats stats =
            region_stats(regions_of(call), has_image ? image_at(call, 1) : Image());
        return object({{"area", call.result(stats.area)},
                       {"centroid", call.result(stats.centroid)},
                       {"bounds", call.result(stats.bounds)},
                       {"mean", call.result(stats.mean)},
                       {"variance", call.result(stats.variance)},
                       {"minimum", call.result(stats.minimum)},
                       {"maximum", call.result(stats.maximum)}});
    };
    table["region_shapes"] = [](Call& call) {
        ShapesOptions options;
        call.options()("spacing", options.spacing).finish();
        const RegionShapes shapes = region_shapes(regions_of(call), options);
        return object({{"axis_major_length", call.result(shapes.axis_major_length)},
                       {"axis_minor_length", call.result(shapes.axis_minor_length)},
                       {"eccentricity", call.result(shapes.eccentricity)},
                       {"orientation", call.result(shapes.orientation)},
                       {"perimeter", call.result(shapes.perimeter)}});
    };
    table["region_adjacency"] = [](Call& call) {
        call.options().finish();
        const Adjacency touching = region_adjacency(regions_of(call));
        return object(
            {{"edges", call.result(touching.edges)}, {"lengths", call.result(touching.lengths)}});
    };
    table["region_mean"] = [](Call& call) {
        call.options().finish();
        return call.result(region_mean(regions_of(call), call.argument(1, "features").array()));
    };
    table["region_polygons"] = [](Call& call) {
        PolygonOptions options;
        call.options()("tolerance", options.tolerance).finish();
        return object({{"geojson", to_geojson(region_polygons(regions_of(call), options))}});
    };
}

void add_drawing(Operations& table) {
    table["paint_regions"] = [](Call& call) {
        call.options().finish();
        return call.result(paint_regions(labels_of(call), call.argument(1, "values").array()));
    };
    table["mean_colors"] = [](Call& call) {
        call.options().finish();
        return call.result(mean_colors(regions_of(call), image_at(call, 1)));
    };
    table["draw_boundaries"] = [](Call& call) {
        BoundaryOptions options;
        Options given = call.options();
        if (const Value color = given.take("color"); color.is_given()) {
            const auto [red, green, blue, alpha] = color.color();
            if (alpha != 255) {
                color.refuse("opaque");
            }
            options.color = {red, green, blue};
        }
        given.finish();
        return call.result(draw_boundaries(labels_of(call), image_at(call, 1), options));
    };
}

TraceOptions trace_options(const Call& call) {
    TraceOptions options;
    Options given = call.options();
    given("preset", options.preset, preset_names)("colors", options.colors);
    if (const Value palette = given.take("palette"); palette.is_given()) {
        for (const Value& color : palette.items()) {
            const auto [red, green, blue, alpha] = color.color();
            options.palette.push_back({red, green, blue, alpha});
        }
    }
    given("detail", options.detail)("gradients", options.gradients)("cutout", options.cutout);
    given("remove_background", options.remove_background)("min_area", options.min_area);
    given("threshold", options.threshold)("centerline", options.centerline);
    given("width", options.width)("dpi", options.dpi)("range", options.range).finish();
    return options;
}

val trace_image(Call& call) {
    const TraceOptions options = trace_options(call);
    const Drawing drawing = trace(image_at(call, 0), options);
    return object({{"svg", to_svg(drawing)},
                   {"width", drawing.width},
                   {"height", drawing.height},
                   {"preset", name_at(preset_names, static_cast<int>(drawing.preset))},
                   {"path_count", drawing.paths.size()},
                   {"notes", list(drawing.notes)}});
}

}  // namespace

void add_vision_operations(Operations& operations) {
    add_filters(operations);
    add_segmenting(operations);
    add_measuring(operations);
    add_drawing(operations);
    operations["trace"] = trace_image;
}

}  // namespace windrow::web
