#include <windrow/filters.hpp>

#include "gaussian.hpp"
#include "glue.hpp"

namespace windrow::python {
namespace {

using detail::denoise_cost;

DenoiseOptions denoise_options(const Arguments& a) {
    return {.median = a["median"],
            .radius = a["radius"],
            .sigma_space = a["sigma_space"],
            .sigma_color = a["sigma_color"]};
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
                            {.radius = a["radius"],
                             .sigma_space = a["sigma_space"],
                             .sigma_color = a["sigma_color"]});
        },
        [](Arguments a) { return denoise_cost({.median = 0, .radius = a["radius"]}); });
    define(
        module, "denoise",
        [](Arguments a) { return unlocked(denoise, a["image"], denoise_options(a)); },
        [](Arguments a) { return denoise_cost(denoise_options(a)); });
    define(module, "gaussian",
           [](Arguments a) { return unlocked(gaussian, a["image"], a["sigma_y"], a["sigma_x"]); });
}

}  // namespace windrow::python
