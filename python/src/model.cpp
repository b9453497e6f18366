#include <windrow/model.hpp>

#include "core/fail.hpp"
#include "glue.hpp"
#include "infer/loaded_model.hpp"
#include "infer/upscale.hpp"

namespace windrow::python {
namespace {

using detail::network::Declared;

/// Runs a step with the GIL, from inside the library, to which windrow.Error goes back as Error.
template <class Step>
auto with_python(const Step& step) {
    const Locked locked;
    // A check for signals would wait for the GIL that this thread holds.
    const detail::InterruptScope no_checks([] {});
    try {
        return exit_safely(step);
    } catch (const nb::python_error& error) {
        const nb::object code = invoke_python(errors().attr("native_code"), error.value());
        if (code.is_none()) {
            throw;
        }
        detail::fail(Argument("Model", "code", code), nb::str(error.value()).c_str());
    }
}

/// A windrow._onnx_runtime.Session.
class PythonSession final : public detail::HostSession {
public:
    explicit PythonSession(nb::handle session) : session_(keep_alive(session)) {}

    [[nodiscard]] std::vector<Declared> inputs() const override { return declared("inputs"); }
    [[nodiscard]] std::vector<Declared> outputs() const override { return declared("outputs"); }

    [[nodiscard]] Array run(const Array& input) override {
        return with_python([&] { return nb::cast<Array>(invoke_python(method("run"), input)); });
    }

private:
    [[nodiscard]] nb::object method(const char* name) const {
        return nb::handle(session_.get()).attr(name);
    }

    [[nodiscard]] std::vector<Declared> declared(const char* side) const {
        return with_python([&] {
            std::vector<Declared> tensors;
            for (const Argument& tensor :
                 Argument("Model", side, invoke_python(method(side))).items()) {
                const std::vector<Argument> parts = tensor.items(2);
                tensors.push_back({.dtype = member_called<DType>(parts[0].text()),
                                   .shape = parts[1].list<std::int64_t>()});
            }
            return tensors;
        });
    }

    std::shared_ptr<PyObject> session_;
};

nb::bytes to_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

/// A note or a name may hold a path, which need not be UTF-8.
nb::object to_text(const std::string& text) {
    return invoke_python(to_bytes(text).attr("decode"), "utf-8", "replace");
}

detail::HostRuntime host_runtime(const Argument& open_session) {
    if (open_session.is_none()) {
        return {.advice = "pip install 'windrow[onnx]'"};
    }
    return {.open = [open = keep_alive(open_session.object())](const detail::ModelFile& file,
                                                               const ModelOptions& options) {
        return with_python([&] {
            return std::make_unique<PythonSession>(
                invoke_python(open.get(), to_bytes(file.bytes), to_bytes(file.folder.string()),
                              options.provider.c_str(), options.threads));
        });
    }};
}

template <class T>
std::optional<T> unless_none(const Argument& argument) {
    return argument.is_none() ? std::nullopt : std::optional(argument.as<T>());
}

Model load_model(const Arguments& a) {
    const auto path = nb::cast<nb::bytes>(a["path"].object());
    ModelOptions options{.provider = a["provider"].is_none() ? "" : a["provider"].text(),
                         .threads = a["threads"],
                         .range = unless_none<double>(a["range"]),
                         .mean = a["mean"].list<double>(),
                         .deviation = a["deviation"].list<double>(),
                         .swap_red_blue = a["swap_red_blue"],
                         .multiple = a["multiple"],
                         .precision = a["precision"]};
    return unlocked(detail::LoadedModel::load, std::string(path.c_str(), path.size()), options,
                    host_runtime(a["open_session"]));
}

Image upscale_with_notes(const Arguments& a) {
    UpscaleReport report;
    UpscaleOptions options{.tile = unless_none<std::int64_t>(a["tile"]).value_or(automatic_tile),
                           .overlap = unless_none<std::int64_t>(a["overlap"]),
                           .blend = a["blend"],
                           .padding = a["padding"],
                           .batch_size = a["batch_size"],
                           .scale = unless_none<double>(a["scale"]),
                           .max_pixels = unless_none<std::int64_t>(a["max_pixels"]),
                           .report = &report};
    detail::require(a["tile"].is_none() || options.tile > 0,
                    "upscale: tile must be at least 1, or None, got ", options.tile.value_or(0));
    if (const nb::handle progress = a["progress"].object(); !progress.is_none()) {
        options.progress = [progress](std::int64_t done, std::int64_t total) {
            with_python([&] { invoke_python(progress, done, total); });
        };
    }
    Image result = unlocked(upscale, a["image"], a["model"], options);
    for (const std::string& note : report.notes) {
        invoke_python(a["take_note"].object(), to_text(note));
    }
    return result;
}

}  // namespace

void bind_model(nb::module_& module) {
    nb::class_<Model>(module, "Model")
        .def("info",
             [](const Model& model) {
                 const ModelInfo info = model.info();
                 return nb::make_tuple(python_name(info.layout), python_name(info.dtype),
                                       info.channels, info.width, info.height, info.scale,
                                       info.crop, info.multiple);
             })
        .def("unsupported", [](const Model& model) { return to_text(model.unsupported()); });
    define(module, "model", load_model);
    define(module, "upscale", upscale_with_notes);
    // The model decides the device, whatever the picture's size.
    module.attr("workloads")["upscale"] =
        nb::cpp_function([](nb::handle, nb::handle, const nb::kwargs& keywords) {
            const Workload work = detail::upscale_workload(nb::cast<Model>(keywords["model"]));
            return nb::make_tuple(work.cpu_seconds, work.transfer_bytes);
        });
}

}  // namespace windrow::python
