// Superpixels and connected components.

#include <windrow/components.hpp>
#include <windrow/superpixels.hpp>

#include "glue.hpp"
#include "ranges.hpp"
#include "segment/band_methods.hpp"
#include "segment/methods.hpp"

namespace windrow::python {
namespace {

using detail::superpixels_cost;
using detail::WarmStart;

/// The members that both methods have.
template <class Options>
Options common_options(const Arguments& a) {
    return with_ranges(Options{.count = a["count"],
                               .size = a["size"],
                               .compactness = a["compactness"],
                               .iterations = a["iterations"],
                               .mask = a["mask"],
                               .previous = a["previous"]},
                       a["range"]);
}

SuperpixelsOptions adaptive_options(const Arguments& a) {
    auto options = common_options<SuperpixelsOptions>(a);
    options.oversample = a["oversample"];
    return options;
}

detail::Cost adaptive_cost(const Arguments& a) { return detail::oversampled_cost(a["oversample"]); }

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
    return nb::make_tuple(result.labels, result.count, warm_start, result.is_volume());
}

/// A warm start as numbers and NumPy arrays, for a pickle.
nb::dict warm_start_state(const Superpixels& result) {
    const WarmStart& start = *WarmStart::of(result);
    const auto read = [](const Array& array) {
        return invoke_python(nb::cast(array).attr("read"));
    };
    nb::dict state;
    state["method"] = python_name(start.method);
    state["width"] = start.format.width;
    state["height"] = start.format.height;
    state["dtype"] = python_name(start.format.dtype);
    state["color_space"] = python_name(start.color_space);
    state["columns"] = start.grid.columns;
    state["rows"] = start.grid.rows;
    state["ranges"] = read(start.ranges);
    state["colors"] = read(start.colors);
    state["seeds"] = read(start.seeds);
    state["centers"] = read(start.centers);
    state["oversample"] = start.oversample;
    state["merged_count"] = start.merged_count;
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
                      .centers = a["centers"],
                      .oversample = a["oversample"],
                      .merged_count = a["merged_count"]}));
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

}  // namespace

void bind_superpixels(nb::module_& module) {
    nb::class_<Superpixels>(module, "Superpixels").def("state", &warm_start_state);
    define(module, "warm_start", restore_warm_start);
    define(module, "value_range",
           [](Arguments a) { return python_range(unlocked(value_range, a["image"], a["mask"])); });
    define(
        module, "superpixels",
        [](Arguments a) {
            return to_tuple(unlocked(superpixels, a["image"], adaptive_options(a)));
        },
        adaptive_cost);
    define(
        module, "superpixels_batch",
        [](Arguments a) {
            return to_tuple(unlocked(superpixels_batch, a["images"], adaptive_options(a)));
        },
        adaptive_cost);
    define(
        module, "slic",
        [](Arguments a) { return to_tuple(unlocked(slic, a["image"], slic_options(a))); },
        superpixels_cost);
    define(
        module, "slic_variant",
        [](Arguments a) {
            return unlocked(detail::segment::slic_variant, a["image"], slic_options(a),
                            {.connected = a["connected"], .zero = a["zero"]});
        },
        superpixels_cost);
    define(
        module, "slic_batch",
        [](Arguments a) { return to_tuple(unlocked(slic_batch, a["images"], slic_options(a))); },
        superpixels_cost);
    define(
        module, "slic_hybrid",
        [](Arguments a) {
            return to_tuple(unlocked(slic_hybrid, a["image"], a["gpu"], slic_options(a)));
        },
        superpixels_cost);
    define(
        module, "connected_components",
        [](Arguments a) {
            const Components result =
                unlocked(connected_components, a["values"], {.connectivity = a["connectivity"]});
            return nb::make_tuple(result.labels, result.count);
        },
        detail::components_cost);
    bind_slic_steps(module);
}

}  // namespace windrow::python
