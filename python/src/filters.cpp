#include <windrow/filters.hpp>
#include <windrow/levels.hpp>

#include "filters/reach.hpp"
#include "glue.hpp"
#include "ranges.hpp"

namespace windrow::python {
namespace {

using detail::denoise_cost;

DenoiseOptions denoise_options(const Arguments& a) {
    return with_ranges(DenoiseOptions{.median = a["median"],
                                      .radius = a["radius"],
                                      .sigma_space = a["sigma_space"],
                                      .sigma_color = a["sigma_color"]},
                       a["range"]);
}

}  // namespace

void bind_filters(nb::module_& module) {
    define(
        module, "median",
        [](Arguments a) { return unlocked(median, a["image"], {.size = a["size"]}); },
        [](Arguments a) { return denoise_cost({.median = a["size"], .radius = 0}); });
    define(
        module, "bilateral",
        [](Arguments a) {
            return unlocked(bilateral, a["image"],
                            with_ranges(BilateralOptions{.radius = a["radius"],
                                                         .sigma_space = a["sigma_space"],
                                                         .sigma_color = a["sigma_color"]},
                                        a["range"]));
        },
        [](Arguments a) { return denoise_cost({.median = 0, .radius = a["radius"]}); });
    define(
        module, "denoise",
        [](Arguments a) { return unlocked(denoise, a["image"], denoise_options(a)); },
        [](Arguments a) { return denoise_cost(denoise_options(a)); });
    define(
        module, "gaussian",
        [](Arguments a) { return unlocked(gaussian, a["image"], {.sigma = a["sigma"]}); },
        [](Arguments a) { return detail::gaussian_cost({.sigma = a["sigma"]}); });
    define(module, "unusual_range", [](Arguments a) {
        return python_range(unlocked(unusual_range, a["image"], a["mask"]));
    });
    define(module, "to_levels", [](Arguments a) {
        return unlocked(to_levels, a["image"],
                        with_ranges(LevelsOptions{.mask = a["mask"]}, a["range"]));
    });
    define(module, "to_rgb", [](Arguments a) {
        const RgbOptions options{.bands = a["bands"].is_none() ? std::vector<int>()
                                                               : a["bands"].list<int>()};
        return unlocked(to_rgb, a["image"], with_ranges(options, a["range"]));
    });
    define(module, "band_ranges", [](Arguments a) {
        nb::list ranges;
        for (const ValueRange& range : unlocked(band_ranges, a["image"])) {
            ranges.append(python_range(range));
        }
        return ranges;
    });
    define(module, "denoise_reach",
           [](Arguments a) { return detail::reach_of(denoise_options(a)); });
}

}  // namespace windrow::python
