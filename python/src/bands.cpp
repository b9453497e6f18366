#include <windrow/bands.hpp>

#include "core/extents.hpp"
#include "core/images.hpp"
#include "glue.hpp"

namespace windrow::python {
namespace {

std::array<double, 3> spacing_of(const Argument& spacing) {
    const std::vector<Argument> steps = spacing.items(3);
    return detail::checked_spacing(
        "volume", {steps[0].as<double>(), steps[1].as<double>(), steps[2].as<double>()},
        {.axes = 3});
}

}  // namespace

void bind_bands(nb::module_& module) {
    define(module, "checked_spacing", [](Arguments a) {
        const auto [depth, height, width] =
            spacing_of({"volume", "spacing", a["spacing"].object()});
        return nb::make_tuple(depth, height, width);
    });
    define(module, "bands",
           [](Arguments a) { return unlocked(bands, a["samples"], {.mask = a["mask"]}); });
    define(module, "volume", [](Arguments a) {
        return unlocked(volume, a["samples"],
                        {.spacing = spacing_of(a["spacing"]), .mask = a["mask"]});
    });
    define(module, "masked", [](Arguments a) { return unlocked(masked, a["image"], a["mask"]); });
    define(module, "with_origins", [](Arguments a) {
        detail::Raster raster = detail::any_raster_of(a["image"].as<Image>());
        raster.origins = a["origins"].list<double>();
        return detail::image_of(std::move(raster));
    });
    module.def("origins", [](const Image& image) {
        nb::list origins;
        for (const double origin : detail::any_raster_of(image).origins) {
            origins.append(origin);
        }
        return nb::tuple(origins);
    });
}

}  // namespace windrow::python
