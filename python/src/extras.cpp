// What windrow.skimage needs of the library, beyond its public interface.

#include "glue.hpp"
#include "regions/absorb.hpp"

namespace windrow::python {

void bind_extras(nb::module_& module) {
    define(module, "absorb_small_regions", [](Arguments a) {
        const Regions regions(a["labels"], a["count"]);
        return unlocked(detail::absorb_small_regions, regions, a["min_area"]).labels();
    });
}

}  // namespace windrow::python
