#pragma once

#include <nanobind/nanobind.h>

// Each adds to the module what the file of its name holds.
namespace windrow::python {

void bind_devices(nanobind::module_& module);
void bind_memory(nanobind::module_& module);
void bind_compute(nanobind::module_& module);
void bind_bands(nanobind::module_& module);
void bind_filters(nanobind::module_& module);
void bind_morphology(nanobind::module_& module);
void bind_resize(nanobind::module_& module);
void bind_superpixels(nanobind::module_& module);
void bind_regions(nanobind::module_& module);
void bind_tiles(nanobind::module_& module);
void bind_model(nanobind::module_& module);
void bind_trace(nanobind::module_& module);
void bind_large(nanobind::module_& module);
void bind_extras(nanobind::module_& module);

}  // namespace windrow::python
