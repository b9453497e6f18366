#include "trace/contours.hpp"

#include <algorithm>
#include <optional>

namespace windrow::detail::tracing {
namespace {

/// One curve for two, if it passes within `tolerance` of them and of the `joints` already dropped.
std::optional<Curve> joined(Point start, const Curve& first, const Curve& second,
                            const std::vector<Point>& joints, double tolerance) {
    if (first.kind != second.kind || first.kind == CurveKind::cubic) {
        return {};
    }
    const auto passes = [&](const auto& miss) {
        const auto near = [&](Point p) { return std::abs(miss(p)) <= tolerance; };
        return near(first.end) && near(place_on(start, first, 0.5).at) &&
               near(place_on(first.end, second, 0.5).at) && std::ranges::all_of(joints, near);
    };
    if (first.kind == CurveKind::line) {
        const Point along = unit(second.end - start);
        const bool onwards = dot(first.end - start, second.end - first.end) >= 0;
        if (onwards && passes([&](Point p) { return cross(along, p - start); })) {
            return second;
        }
        return {};
    }
    // Near a half circle, rounding the radius would move the arc.
    const double sweep = 2 * angle_between(first.end - start, second.end - first.end);
    if (first.clockwise != second.clockwise || first.clockwise != (sweep > 0) ||
        std::abs(sweep) > 160 * degree || std::abs(sweep) < degree) {
        return {};
    }
    const Curve arc = arc_to(start, second.end, sweep);
    const Point centre =
        start + (right_of(place_on(start, arc, 0).tangent) * std::copysign(arc.radius, sweep));
    if (passes([&](Point p) { return distance(p, centre) - arc.radius; })) {
        return arc;
    }
    return {};
}

}  // namespace

Curve arc_to(Point start, Point end, double sweep) {
    const double radius = distance(start, end) / (2 * std::abs(portable::sin(sweep / 2)));
    if (std::isnan(radius) || radius <= 1e-6 || radius >= 1e6) {
        return line_to(end);
    }
    return {CurveKind::arc, end, {}, {}, radius, std::abs(sweep) > pi, sweep > 0};
}

double sweep_of(Point start, const Curve& arc) {
    const double small =
        2 * portable::asin(std::min(1.0, distance(start, arc.end) / (2 * arc.radius)));
    return (arc.large ? (2 * pi) - small : small) * (arc.clockwise ? 1 : -1);
}

Place place_on(Point start, const Curve& curve, double t) {
    const Point chord = curve.end - start;
    if (curve.kind == CurveKind::line) {
        return {start + (chord * t), unit(chord)};
    }
    if (curve.kind == CurveKind::arc) {
        const double sweep = sweep_of(start, curve);
        const Point first = rotated(unit(chord), -sweep / 2);
        const Point tangent = rotated(first, sweep * t);
        return {start + (right_of(first - tangent) * std::copysign(curve.radius, sweep)), tangent};
    }
    const auto between = [&](Point a, Point b) { return a + ((b - a) * t); };
    const Point middle = between(curve.control1, curve.control2);
    const Point before = between(between(start, curve.control1), middle);
    const Point after = between(middle, between(curve.control2, curve.end));
    return {between(before, after), unit(after - before)};
}

double rough_length(Point start, const Curve& curve) {
    if (curve.kind == CurveKind::cubic) {
        return distance(start, curve.control1) + distance(curve.control1, curve.control2) +
               distance(curve.control2, curve.end);
    }
    return curve.kind == CurveKind::arc ? std::abs(sweep_of(start, curve)) * curve.radius
                                        : distance(start, curve.end);
}

void append(Contour& contour, const Contour& more, bool reversed) {
    if (contour.curves.empty()) {
        contour.start = reversed ? end_of(more) : more.start;
    }
    if (!reversed) {
        contour.curves.insert(contour.curves.end(), more.curves.begin(), more.curves.end());
        return;
    }
    for (std::size_t i = more.curves.size(); i-- > 0;) {
        Curve curve = more.curves[i];
        curve.end = i == 0 ? more.start : more.curves[i - 1].end;
        std::swap(curve.control1, curve.control2);
        curve.clockwise = curve.kind == CurveKind::arc && !curve.clockwise;
        contour.curves.push_back(curve);
    }
}

void join_continuations(Contour& contour, double tolerance) {
    constexpr std::size_t most_joints = 64;
    std::vector<Curve> kept;
    kept.reserve(contour.curves.size());
    std::vector<Point> joints;
    const auto start_of_last = [&] {
        return kept.size() > 1 ? kept[kept.size() - 2].end : contour.start;
    };
    for (const Curve& curve : contour.curves) {
        const auto both = kept.empty()
                              ? std::nullopt
                              : joined(start_of_last(), kept.back(), curve, joints, tolerance);
        if (both && (joints.size() < most_joints || tolerance == 0)) {
            if (tolerance > 0) {
                joints.push_back(kept.back().end);
            }
            kept.back() = *both;
        } else {
            joints.clear();
            kept.push_back(curve);
        }
    }
    if (kept.size() > 3) {
        if (const auto both = joined(start_of_last(), kept.back(), kept[0], joints, tolerance)) {
            contour.start = start_of_last();
            kept[0] = *both;
            kept.pop_back();
        }
    }
    contour.curves = std::move(kept);
}

}  // namespace windrow::detail::tracing
