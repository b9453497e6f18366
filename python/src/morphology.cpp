#include <windrow/morphology.hpp>

#include "glue.hpp"

namespace windrow::python {
namespace {

MorphologyOptions window(const Arguments& a) {
    return {.radius = a["radius"], .footprint = a["footprint"]};
}

detail::Cost window_cost(const Arguments& a) { return detail::dilate_cost(window(a)); }

std::vector<double> spacing(const Arguments& a) {
    return a["spacing"].is_none() ? std::vector<double>() : a["spacing"].list<double>();
}

}  // namespace

void bind_morphology(nb::module_& module) {
    define(
        module, "dilate", [](Arguments a) { return unlocked(dilate, a["image"], window(a)); },
        window_cost);
    define(
        module, "erode", [](Arguments a) { return unlocked(erode, a["image"], window(a)); },
        window_cost);
    define(
        module, "otsu_threshold", [](Arguments a) { return unlocked(otsu_threshold, a["image"]); },
        detail::otsu_cost);
    define(
        module, "fill_holes", [](Arguments a) { return unlocked(fill_holes, a["flags"]); },
        detail::fill_holes_cost);
    define(
        module, "distance_transform",
        [](Arguments a) {
            return unlocked(distance_transform, a["flags"], {.spacing = spacing(a)});
        },
        detail::distance_cost);
    define(
        module, "local_maxima",
        [](Arguments a) {
            const Components peaks = unlocked(local_maxima, a["heights"],
                                              {.radius = a["radius"],
                                               .mask = a["mask"],
                                               .spacing = spacing(a),
                                               .connectivity = a["connectivity"]});
            return nb::make_tuple(peaks.labels, peaks.count);
        },
        detail::maxima_cost);
    define(
        module, "watershed",
        [](Arguments a) {
            return unlocked(watershed, a["heights"], a["seeds"], {.mask = a["mask"]});
        },
        detail::watershed_cost);
}

}  // namespace windrow::python
