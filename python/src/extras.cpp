// What windrow.dask and windrow.skimage need of the library, beyond its public interface.

#include "glue.hpp"
#include "regions/absorb.hpp"
#include "segment/survey.hpp"

namespace windrow::python {

void bind_extras(nb::module_& module) {
    define(module, "survey", [](Arguments a) {
        const auto [area, range] = unlocked(detail::segment::survey_part, a["image"], a["mask"]);
        constexpr double infinity = std::numeric_limits<double>::infinity();
        const auto [low, high] = range.value_or(ValueRange{infinity, -infinity});
        return nb::make_tuple(area, low, high);
    });
    define(module, "absorb_small_regions", [](Arguments a) {
        const Regions regions(a["labels"], a["count"]);
        return unlocked(detail::absorb_small_regions, regions, a["min_area"]).labels();
    });
}

}  // namespace windrow::python
