#include <windrow/resize.hpp>

#include "glue.hpp"

namespace windrow::python {

void bind_resize(nb::module_& module) {
    define(module, "resize", [](Arguments a) {
        return unlocked(resize, a["image"], a["width"], a["height"], {.method = a["method"]});
    });
}

}  // namespace windrow::python
