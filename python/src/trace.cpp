// Tracing. A drawing stays in C++ until Python asks for its paths, which then become the classes
// of windrow._trace.

#include <nanobind/stl/string.h>

#include <windrow/trace.hpp>

#include "glue.hpp"
#include "trace/pages.hpp"

namespace windrow::python {
namespace {

nb::module_ trace_module() {
    return exit_safely([] { return nb::module_::import_("windrow._trace"); });
}

class ToPython {
public:
    nb::object operator()(const Rgba& c) const {
        return invoke_python(types_.attr("Rgba"), c.r, c.g, c.b, c.a);
    }
    nb::object operator()(const Point& point) const {
        return invoke_python(point_, point.x, point.y);
    }

    nb::object operator()(const Curve& curve) const {
        return invoke_python(curve_, curve_kinds_[python_name(curve.kind)], (*this)(curve.end),
                             (*this)(curve.control1), (*this)(curve.control2), curve.radius,
                             curve.large, curve.clockwise);
    }
    nb::object operator()(const Contour& contour) const {
        return invoke_python(types_.attr("Contour"), (*this)(contour.start),
                             (*this)(contour.curves));
    }
    nb::object operator()(const GradientStop& stop) const {
        return invoke_python(types_.attr("GradientStop"), stop.offset, (*this)(stop.color));
    }
    nb::object operator()(const Fill& fill) const {
        return invoke_python(types_.attr("Fill"), fill_kinds_[python_name(fill.kind)],
                             (*this)(fill.color), (*this)(fill.start), (*this)(fill.end),
                             (*this)(fill.stops));
    }
    nb::object operator()(const Path& path) const {
        return invoke_python(types_.attr("Path"), (*this)(path.fill), (*this)(path.contours),
                             path.stroke_width);
    }

    nb::object operator()(const std::string& note) const { return nb::cast(note); }

    template <class T>
    nb::object operator()(const std::vector<T>& items) const {
        nb::list converted;
        for (const T& item : items) {
            converted.append((*this)(item));
        }
        return nb::tuple(converted);
    }

private:
    [[nodiscard]] nb::object members_of(const char* choice) const {
        return exit_safely([&] { return nb::getattr(types_.attr(choice), "__members__"); });
    }

    nb::object types_ = trace_module();
    nb::object point_ = types_.attr("Point");
    nb::object curve_ = types_.attr("Curve");
    nb::object curve_kinds_ = members_of("CurveKind");
    nb::object fill_kinds_ = members_of("FillKind");
};

template <class T>
std::vector<T> each(const Argument& sequence, T (*convert)(const Argument&)) {
    std::vector<T> converted;
    for (const Argument& item : sequence.items()) {
        converted.push_back(convert(item));
    }
    return converted;
}

Argument kind_of(const Argument& shape, const char* choice) {
    const nb::object kinds = trace_module().attr(choice);
    return {"drawing", "kind",
            invoke_python(kinds.attr("_checked"), shape.member("kind").object())};
}

Rgba to_rgba(const Argument& color) {
    const std::vector<Argument> parts = color.items(4);
    return {parts[0], parts[1], parts[2], parts[3]};
}

Point to_point(const Argument& point) {
    const std::vector<Argument> parts = point.items(2);
    return {parts[0], parts[1]};
}

Curve to_curve(const Argument& curve) {
    return {.kind = kind_of(curve, "CurveKind"),
            .end = to_point(curve.member("end")),
            .control1 = to_point(curve.member("control1")),
            .control2 = to_point(curve.member("control2")),
            .radius = curve.member("radius"),
            .large = curve.member("large"),
            .clockwise = curve.member("clockwise")};
}

Contour to_contour(const Argument& contour) {
    return {to_point(contour.member("start")), each(contour.member("curves"), to_curve)};
}

GradientStop to_stop(const Argument& stop) {
    return {stop.member("offset"), to_rgba(stop.member("color"))};
}

Path to_path(const Argument& path) {
    const Argument fill = path.member("fill");
    return {.fill = {.kind = kind_of(fill, "FillKind"),
                     .color = to_rgba(fill.member("color")),
                     .start = to_point(fill.member("start")),
                     .end = to_point(fill.member("end")),
                     .stops = each(fill.member("stops"), to_stop)},
            .contours = each(path.member("contours"), to_contour),
            .stroke_width = path.member("stroke_width")};
}

std::string to_text(const Argument& text) { return text.is_none() ? "" : text.text(); }

}  // namespace

void bind_trace(nb::module_& module) {
    nb::class_<Drawing>(module, "Drawing")
        .def_ro("width", &Drawing::width)
        .def_ro("height", &Drawing::height)
        .def_ro("width_mm", &Drawing::width_mm)
        .def_ro("height_mm", &Drawing::height_mm)
        .def_ro("cutout", &Drawing::cutout)
        .def("notes", [](const Drawing& drawing) { return ToPython()(drawing.notes); })
        .def("preset", [](const Drawing& drawing) { return python_name(drawing.preset); })
        .def("paths", [](const Drawing& drawing) { return ToPython()(drawing.paths); });
    define(module, "drawing", [](Arguments a) {
        return Drawing{.width = a["width"],
                       .height = a["height"],
                       .preset = a["preset"],
                       .paths = each(a["paths"], to_path),
                       .width_mm = a["width_mm"],
                       .height_mm = a["height_mm"],
                       .cutout = a["cutout"],
                       .notes = each(a["notes"], to_text)};
    });
    define(
        module, "trace",
        [](Arguments a) {
            return unlocked(trace, a["image"],
                            {.preset = a["preset"],
                             .colors = a["colors"],
                             .palette = each(a["palette"], to_rgba),
                             .detail = a["detail"],
                             .gradients = a["gradients"],
                             .cutout = a["cutout"],
                             .remove_background = a["remove_background"],
                             .min_area = a["min_area"],
                             .threshold = a["threshold"],
                             .centerline = a["centerline"],
                             .width = to_text(a["width"]),
                             .dpi = a["dpi"],
                             .range = a["range"].range()});
        },
        detail::trace_cost);
    module.def("to_svg", &to_svg, Unlock());
    module.def("to_dxf", &to_dxf, Unlock());
    module.def("page", [](const Drawing& drawing, const std::string& format) {
        using detail::tracing::PageFormat;
        const auto [size, scale, paths] = detail::tracing::page_of(
            "save", drawing, format == "pdf" ? PageFormat::pdf : PageFormat::eps);
        const ToPython convert;
        return nb::make_tuple(convert(size), convert(scale), convert(paths));
    });
}

}  // namespace windrow::python
