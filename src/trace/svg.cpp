#include <cmath>
#include <windrow/trace.hpp>

#include "core/fail.hpp"
#include "core/interrupt.hpp"

namespace windrow {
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
    detail::require(std::abs(value) < 1e12, "to_svg: numbers must be finite and below 1e12, got ",
                    value);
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

    void add(const Contour& contour) {
        const Fixed start = fixed(contour.start);
        command_ = 0;
        put('M', {start.x, start.y});
        pen_ = start;
        for (const Curve& curve : contour.curves) {
            const bool closes = &curve == &contour.curves.back() && fixed(curve.end) == start;
            if (!closes || curve.kind != CurveKind::line) {
                add(curve);
            }
        }
        text_ += 'z';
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
            const double half_chord = std::hypot(move.x, move.y) / 2;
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
    std::string hex = "#";
    for (const int level : {color.r, color.g, color.b}) {
        constexpr std::string_view digits = "0123456789abcdef";
        hex += {digits[level / 16], digits[level % 16]};
    }
    return attribute(color_name, hex) +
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
                length("r", std::hypot(fill.end.x - fill.start.x, fill.end.y - fill.start.y));
    }
    text += '>';
    for (const GradientStop& stop : fill.stops) {
        text += "<stop" + attribute("offset", fraction(stop.offset)) +
                color_attributes("stop-color", "stop-opacity", stop.color) + "/>";
    }
    return text + "</" + tag + ">\n";
}

}  // namespace

std::string to_svg(const Drawing& drawing) {
    const std::string width = std::to_string(drawing.width);
    const std::string height = std::to_string(drawing.height);
    std::string text = "<svg" + attribute("xmlns", "http://www.w3.org/2000/svg") +
                       attribute("width", width) + attribute("height", height) +
                       attribute("viewBox", "0 0 " + width + ' ' + height);
    // Squares share their edges, which only a renderer that does not antialias keeps tight.
    if (drawing.preset == TracePreset::pixel) {
        text += attribute("shape-rendering", "crispEdges");
    }
    text += ">\n";

    const auto id_of = [&](const Path& path) {
        return 'g' + std::to_string(&path - drawing.paths.data());
    };
    bool has_gradients = false;
    for (const Path& path : drawing.paths) {
        if (path.fill.kind != FillKind::solid) {
            text += (has_gradients ? "" : "<defs>\n") + gradient_element(path.fill, id_of(path));
            has_gradients = true;
        }
    }
    text += has_gradients ? "</defs>\n" : "";

    for (const Path& path : drawing.paths) {
        detail::poll_interrupt();
        text += "<path";
        text += path.fill.kind == FillKind::solid
                    ? color_attributes("fill", "fill-opacity", path.fill.color)
                    : attribute("fill", "url(#" + id_of(path) + ')');
        text += " d=\"";
        PathData data(text);
        for (const Contour& contour : path.contours) {
            data.add(contour);
        }
        text += "\"/>\n";
    }
    text += "</svg>\n";
    return text;
}

}  // namespace windrow
