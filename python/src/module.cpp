// windrow._core is private, and takes only handles, numbers, names and dense host memory. The
// Python files beside it hold the public names, defaults, docstrings and conversions.

#include <windrow/error.hpp>

#include "glue.hpp"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
    using namespace windrow::python;

    // Objects that a daemon thread or a registered operator holds at exit are not leaks.
    nb::set_leak_warnings(false);
    nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try {
            std::rethrow_exception(thrown);
        } catch (const windrow::Error& error) {
            set_error(invoke_python(errors().attr("from_native"), python_name(error.code()),
                                    nb::bytes(error.what())));
        }
    });
    module.attr("version") = WINDROW_VERSION;
    module.attr("workloads") = nb::dict();
    bind_devices(module);
    bind_memory(module);
    bind_compute(module);
    bind_bands(module);
    bind_filters(module);
    bind_morphology(module);
    bind_resize(module);
    bind_superpixels(module);
    bind_regions(module);
    bind_tiles(module);
    bind_model(module);
    bind_trace(module);
    bind_large(module);
    bind_extras(module);
}
