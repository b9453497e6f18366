#include "trace/documents.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"

namespace windrow::detail::tracing {

void check_numbers(std::string_view operation, const Drawing& drawing) {
    const auto check = [&](std::initializer_list<double> numbers) {
        for (const double number : numbers) {
            require(std::abs(number) < 1e12, operation,
                    ": numbers must be finite and below 1e12, got ", number);
        }
    };
    for (const Path& path : drawing.paths) {
        check({path.stroke_width});
        require(path.stroke_width >= 0, operation, ": stroke_width must not be negative, got ",
                path.stroke_width);
        if (const Fill& fill = path.fill; fill.kind != FillKind::solid) {
            check({fill.start.x, fill.start.y, fill.end.x, fill.end.y});
            for (const GradientStop& stop : fill.stops) {
                check({stop.offset});
            }
        }
        for (const Contour& contour : path.contours) {
            check({contour.start.x, contour.start.y});
            for (const Curve& curve : contour.curves) {
                check({curve.end.x, curve.end.y, curve.kind == CurveKind::arc ? curve.radius : 0});
                if (curve.kind == CurveKind::cubic) {
                    check({curve.control1.x, curve.control1.y, curve.control2.x, curve.control2.y});
                }
            }
        }
    }
}

std::string hex_of(Rgba color) {
    std::string hex = "#";
    for (const int level : {color.r, color.g, color.b}) {
        constexpr std::string_view digits = "0123456789abcdef";
        hex += {digits[level / 16], digits[level % 16]};
    }
    return hex;
}

bool is_closed(const Path& path, const Contour& contour) {
    return path.stroke_width == 0 || contour.curves.empty() ||
           contour.curves.back().end == contour.start;
}

std::vector<ColorLayer> layers_of(const Drawing& drawing) {
    std::vector<ColorLayer> layers;
    for (auto first = drawing.paths.begin(); first != drawing.paths.end();) {
        const auto end = std::find_if(first, drawing.paths.end(), [&](const Path& path) {
            return path.fill.color != first->fill.color;
        });
        layers.push_back({first->fill.color, {first, end}});
        first = end;
    }
    return layers;
}

}  // namespace windrow::detail::tracing
