#include <cmath>
#include <windrow/trace.hpp>

#include "core/interrupt.hpp"
#include "trace/documents.hpp"
#include "trace/geometry.hpp"
#include "trace/physical_size.hpp"

namespace windrow::detail::tracing {
namespace {

/// Lengths are whole hundredths, so that relative coordinates add up without drift.
constexpr int length_decimals = 2;
constexpr double steps_per_pixel = 100;

struct Fixed {
    std::int64_t x = 0;
    std::int64_t y = 0;

    friend Fixed operator-(Fixed a, Fixed b) { return {a.x - b.x, a.y - b.y}; }
    friend bool operator==(Fixed, Fixed) = default;
};

std::int64_t fixed(double value, double scale = steps_per_pixel) {
    return std::llround(value * scale);
}

Fixed fixed(Point point) { return {fixed(point.x), fixed(point.y)}; }

/// As short as it can be: "-.5" for -50 hundredths.
std::string decimal(std::int64_t value, int decimals = length_decimals) {
    std::string digits = std::to_string(std::abs(value));
    for (; decimals > 0 && value % 10 == 0; --decimals, value /= 10) {
        if (value != 0) {
            digits.pop_back();
        }
    }
    if (decimals > 0) {
        digits.insert(0, std::max<std::ptrdiff_t>(0, decimals - std::ssize(digits)), '0');
        digits.insert(digits.size() - decimals, 1, '.');
    }
    return value < 0 ? '-' + digits : digits;
}

std::string fraction(double value) { return decimal(fixed(value, 1000), 3); }

class PathData {
public:
    explicit PathData(std::string& text) : text_(text) {}

    void add(const Contour& contour, bool closed) {
        const Fixed start = fixed(contour.start);
        command_ = 0;
        put('M', {start.x, start.y});
        pen_ = start;
        for (const Curve& curve : contour.curves) {
            const bool closes = &curve == &contour.curves.back() && fixed(curve.end) == start;
            if (!closed || !closes || curve.kind != CurveKind::line) {
                add(curve);
            }
        }
        // A stroke of no length is a dot, if it is closed.
        if (closed || command_ == 'M') {
            text_ += 'z';
        }
    }

private:
    void add(const Curve& curve) {
        const Fixed move = fixed(curve.end) - pen_;
        if (curve.kind == CurveKind::cubic) {
            const Fixed first = fixed(curve.control1) - pen_;
            const Fixed second = fixed(curve.control2) - pen_;
            put('c', {first.x, first.y, second.x, second.y, move.x, move.y});
        } else if (move == Fixed{}) {
            return;
        } else if (curve.kind == CurveKind::arc) {
            // A renderer enlarges a radius that is too small for its chord to an exact half circle,
            // while one that is a hundredth too large flattens the arc visibly.
            const double half_chord = tracing::length(Point(move.x, move.y)) / 2;
            std::int64_t radius = fixed(curve.radius);
            if (curve.radius * steps_per_pixel < half_chord + 0.75) {
                radius = std::max<std::int64_t>(1, std::llround(std::ceil(half_chord)) - 1);
            }
            const auto flag = [](bool set) { return fixed(set ? 1 : 0); };
            put('a', {radius, radius, 0, flag(curve.large), flag(curve.clockwise), move.x, move.y});
        } else if (move.y == 0) {
            put('h', {move.x});
        } else if (move.x == 0) {
            put('v', {move.y});
        } else {
            put('l', {move.x, move.y});
        }
        pen_ = fixed(curve.end);
    }

    void put(char command, std::initializer_list<std::int64_t> numbers) {
        bool after_number = command == command_;
        if (!after_number) {
            text_ += command_ = command;
        }
        for (const std::int64_t number : numbers) {
            if (after_number && number >= 0) {
                text_ += ' ';
            }
            text_ += decimal(number);
            after_number = true;
        }
    }

    std::string& text_;
    Fixed pen_;
    char command_ = 0;
};

std::string attribute(std::string_view name, const std::string& value) {
    return ' ' + std::string(name) + "=\"" + value + '"';
}

std::string color_attributes(std::string_view color_name, std::string_view opacity_name,
                             Rgba color) {
    return attribute(color_name, hex_of(color)) +
           (color.a == 255 ? "" : attribute(opacity_name, fraction(color.a / 255.0)));
}

std::string gradient_element(const Fill& fill, const std::string& id) {
    const auto length = [](std::string_view name, double value) {
        return attribute(name, decimal(fixed(value)));
    };
    const bool linear = fill.kind == FillKind::linear;
    const std::string tag = linear ? "linearGradient" : "radialGradient";
    std::string text =
        '<' + tag + attribute("id", id) + attribute("gradientUnits", "userSpaceOnUse");
    if (linear) {
        text += length("x1", fill.start.x) + length("y1", fill.start.y) + length("x2", fill.end.x) +
                length("y2", fill.end.y);
    } else {
        text += length("cx", fill.start.x) + length("cy", fill.start.y) +
                length("r", tracing::distance(fill.start, fill.end));
    }
    text += '>';
    for (const GradientStop& stop : fill.stops) {
        text += "<stop" + attribute("offset", fraction(stop.offset)) +
                color_attributes("stop-color", "stop-opacity", stop.color) + "/>";
    }
    return text + "</" + tag + ">\n";
}

std::string size_attributes(const Drawing& drawing) {
    const std::string width = std::to_string(drawing.width);
    const std::string height = std::to_string(drawing.height);
    const std::string view = attribute("viewBox", "0 0 " + width + ' ' + height);
    if (!has_physical_size(drawing)) {
        return attribute("width", width) + attribute("height", height) + view;
    }
    const Point pixel = mm_per_pixel("to_svg", drawing);
    const auto mm = [](double value) {
        return (value < 1 ? "0" : "") + decimal(fixed(value, 1e4), 4) + "mm";
    };
    return attribute("width", mm(drawing.width_mm)) + attribute("height", mm(drawing.height_mm)) +
           view + (has_square_pixels(pixel) ? "" : attribute("preserveAspectRatio", "none"));
}

std::string gradient_id(const Drawing& drawing, const Path& path) {
    return 'g' + std::to_string(&path - drawing.paths.data());
}

void add_paths(const Drawing& drawing, std::span<const Path> paths, std::string& text) {
    for (const Path& path : paths) {
        poll_interrupt();
        const bool stroked = path.stroke_width > 0;
        const std::string paint = stroked ? "stroke" : "fill";
        text += stroked ? "<path" + attribute("fill", "none") : "<path";
        text += path.fill.kind == FillKind::solid
                    ? color_attributes(paint, paint + "-opacity", path.fill.color)
                    : attribute(paint, "url(#" + gradient_id(drawing, path) + ')');
        if (stroked) {
            text += attribute("stroke-width", decimal(fixed(path.stroke_width))) +
                    attribute("stroke-linecap", "round") + attribute("stroke-linejoin", "round");
        }
        text += " d=\"";
        PathData data(text);
        for (const Contour& contour : path.contours) {
            data.add(contour, is_closed(path, contour));
        }
        text += "\"/>\n";
    }
}

/// A name starts with its number, by which plotting software picks a layer.
void add_layers(const Drawing& drawing, std::string& text) {
    int count = 0;
    for (const ColorLayer& layer : layers_of(drawing)) {
        const std::string number = std::to_string(++count);
        text += "<g" + attribute("id", "layer" + number) +
                attribute("inkscape:groupmode", "layer") +
                attribute("inkscape:label", number + ' ' + hex_of(layer.color)) + ">\n";
        add_paths(drawing, layer.paths, text);
        text += "</g>\n";
    }
}

}  // namespace
}  // namespace windrow::detail::tracing

namespace windrow {

std::string to_svg(const Drawing& drawing) {
    using namespace detail::tracing;
    check_numbers("to_svg", drawing);
    std::string text = "<svg" + attribute("xmlns", "http://www.w3.org/2000/svg");
    if (drawing.cutout) {
        text += attribute("xmlns:inkscape", "http://www.inkscape.org/namespaces/inkscape");
    }
    text += size_attributes(drawing);
    // Squares share their edges, which only a renderer that does not antialias keeps tight.
    if (drawing.preset == TracePreset::pixel) {
        text += attribute("shape-rendering", "crispEdges");
    }
    text += ">\n";

    std::string gradients;
    for (const Path& path : drawing.paths) {
        if (path.fill.kind != FillKind::solid) {
            gradients += gradient_element(path.fill, gradient_id(drawing, path));
        }
    }
    text += gradients.empty() ? "" : "<defs>\n" + gradients + "</defs>\n";

    if (drawing.cutout) {
        add_layers(drawing, text);
    } else {
        add_paths(drawing, drawing.paths, text);
    }
    return text + "</svg>\n";
}

}  // namespace windrow
