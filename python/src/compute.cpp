// Kernels, batches, primitives and element-wise operators.

#include <nanobind/stl/string.h>

#include <windrow/batch.hpp>
#include <windrow/compile_ahead.hpp>
#include <windrow/elementwise.hpp>
#include <windrow/primitives.hpp>

#include "glue.hpp"

namespace windrow::python {
namespace {

Kernel compile(const Arguments& a) {
    const Device device = a["device"];
    const std::string wgsl = a["wgsl"].text();
    KernelOptions options{.entry_point = a["entry_point"].text()};
    for (const Argument& constant : a["constants"].items()) {
        const std::vector<Argument> entry = constant.items(2);
        options.constants[entry[0].text()] = entry[1].as<double>();
    }
    const Unlocked scope;
    return {device, wgsl, options};
}

void compile_builtins(const Device& device, const std::vector<Builtin>& operations,
                      const CompileAheadOptions& options) {
    compile_ahead(device, operations, options).get();
}

void add_command(const Arguments& a) {
    auto& batch = nb::cast<Batch&>(a["batch"].object());
    const Kernel kernel = a["kernel"];
    std::vector<Array> arrays = a["arrays"].list<Array>();
    const DispatchSize size = a["size"];
    const nb::bytes bytes(a["params"].object());
    const Params params(std::span(static_cast<const std::byte*>(bytes.data()), bytes.size()));
    std::string label = a["label"].text();
    const Unlocked scope;
    batch.dispatch(kernel, std::move(arrays), size, params, std::move(label));
}

void bind_kernels(nb::module_& module) {
    nb::class_<Kernel>(module, "Kernel")
        .def("device", &Kernel::device)
        .def("workgroup_size", [](const Kernel& kernel) {
            const auto [x, y, z] = kernel.workgroup_size();
            return nb::make_tuple(x, y, z);
        });
    define(module, "kernel", compile);
    define(module, "compile_builtins", [](Arguments a) {
        unlocked(compile_builtins, a["device"], a["operations"].list<Builtin>(),
                 {.channels = a["channels"],
                  .sample_dtype = a["sample_dtype"],
                  .element_dtype = a["element_dtype"]});
    });

    const nb::class_<DispatchSize> dispatch_size(module, "DispatchSize");
    define(module, "workgroups", [](Arguments a) { return workgroups(a["x"], a["y"], a["z"]); });
    define(module, "threads", [](Arguments a) { return threads(a["x"], a["y"], a["z"]); });
    module.def("indirect", &indirect, Unlock());

    nb::class_<Batch>(module, "Batch")
        .def("submit", &Batch::submit, Unlock())
        .def("submit_timed", [](Batch& batch) {
            nb::list timings;
            for (const Timing& timing :
                 unlocked(+[](Batch& self) { return self.submit_timed(); }, batch)) {
                timings.append(nb::make_tuple(timing.label, timing.seconds));
            }
            return timings;
        });
    define(module, "batch",
           [](Arguments a) { return Batch(a["device"].as<Device>(), a["label"].text()); });
    define(module, "dispatch", add_command);
}

void bind_primitives(nb::module_& module) {
    define(module, "scan", [](Arguments a) {
        const Scan result = unlocked(scan, a["values"], {.inclusive = a["inclusive"]});
        return nb::make_tuple(result.sums, result.total);
    });
    define(module, "exclusive_scan",
           [](Arguments a) { return unlocked(exclusive_scan, a["values"]); });
    define(module, "inclusive_scan",
           [](Arguments a) { return unlocked(inclusive_scan, a["values"]); });
    define(module, "reduce",
           [](Arguments a) { return unlocked(reduce, a["values"], a["reduction"]); });
    define(module, "compact",
           [](Arguments a) { return unlocked(compact, a["values"], a["flags"]); });
    define(module, "compact_indices",
           [](Arguments a) { return unlocked(compact_indices, a["flags"]); });
    define(module, "compact_into", [](Arguments a) {
        return unlocked(compact_into, a["values"], a["flags"], a["offsets"], a["output"]);
    });
    define(module, "compact_indices_into", [](Arguments a) {
        return unlocked(compact_indices_into, a["flags"], a["offsets"], a["output"]);
    });
    define(
        module, "sort",
        [](Arguments a) { return unlocked(sort, a["keys"], {.key_bits = a["key_bits"]}); },
        detail::sort_cost);
    define(
        module, "sort_by_key",
        [](Arguments a) {
            const Sorted result =
                unlocked(sort_by_key, a["keys"], a["values"], {.key_bits = a["key_bits"]});
            return nb::make_tuple(result.keys, result.values);
        },
        detail::sort_by_key_cost);
    define(module, "histogram", [](Arguments a) {
        return unlocked(histogram, a["values"], {.bins = a["bins"], .range = a["range"].range()});
    });
}

std::vector<Operand> operands(const Arguments& a) {
    std::vector<Operand> given;
    for (const char* name : {"a", "b", "c"}) {
        const Argument operand = a[name];
        if (nb::isinstance<Array>(operand.object())) {
            given.emplace_back(operand.as<Array>());
        } else if (nb::isinstance<nb::int_>(operand.object())) {
            given.emplace_back(operand.as<std::int64_t>());
        } else if (!operand.is_none()) {
            given.emplace_back(operand.as<double>());
        }
    }
    return given;
}

/// The library calls it on its own threads too.
decltype(OperatorOptions::cpu) cpu_function(const Argument& function) {
    if (function.is_none()) {
        return {};
    }
    return [kept = keep_alive(function.object())](double a, double b, double c) {
        const Locked scope;
        return nb::cast<double>(invoke_python(kept.get(), a, b, c));
    };
}

void bind_operators(nb::module_& module) {
    define(module, "elementwise",
           [](Arguments a) { return unlocked(elementwise, a["name"].text(), operands(a)); });
    define(module, "cast", [](Arguments a) { return unlocked(cast, a["values"], a["dtype"]); });
    define(module, "register_operator", [](Arguments a) {
        unlocked(register_operator, a["name"].text(), a["wgsl"].text(),
                 {.operands = a["operands"],
                  .gives_flags = a["gives_flags"],
                  .cpu = cpu_function(a["cpu"])});
    });
}

}  // namespace

void bind_compute(nb::module_& module) {
    bind_kernels(module);
    bind_primitives(module);
    bind_operators(module);
}

}  // namespace windrow::python
