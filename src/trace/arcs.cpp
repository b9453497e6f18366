// A cubic becomes biarcs (Bolton, "Biarc curves", 1975), halved until they fit.

#include "trace/arcs.hpp"

#include <algorithm>

#include "trace/contours.hpp"

namespace windrow::detail::tracing {
namespace {

void add_cubics(Point start, const Curve& arc, std::vector<Curve>& curves) {
    constexpr double widest_part = 45 * degree;
    const Point chord = arc.end - start;
    // As in SVG, a radius that cannot span its chord grows until it does.
    Curve whole = arc;
    whole.radius = std::max(std::abs(arc.radius), length(chord) / 2);
    const double sweep = std::abs(sweep_of(start, whole));
    const int parts = std::max(1, static_cast<int>(std::ceil(sweep / widest_part)));
    const double handle = whole.radius * portable::tan(sweep / parts / 4) * 4 / 3;
    Place from = place_on(start, whole, 0);
    for (int part = 1; part <= parts; ++part) {
        const Place to = place_on(start, whole, 1.0 * part / parts);
        curves.push_back({CurveKind::cubic, part == parts ? arc.end : to.at,
                          from.at + (from.tangent * handle), to.at - (to.tangent * handle)});
        from = to;
    }
}

/// An arc that leaves `from` along its tangent.
struct Bow {
    Place from;
    Point end;

    [[nodiscard]] double sweep() const { return 2 * angle_between(from.tangent, end - from.at); }

    /// Nearly the distance from its circle, in a form that holds for a line too.
    [[nodiscard]] double miss(Point point) const {
        const Point chord = end - from.at;
        const Point offset = point - from.at;
        const double half_curvature = cross(from.tangent, chord) / (dot(chord, chord) + 1e-30);
        return std::abs(cross(from.tangent, offset) - (half_curvature * dot(offset, offset)));
    }
};

class ArcFitter {
public:
    ArcFitter(Point start, const Curve& cubic, double tolerance, std::vector<Curve>& curves)
        : start_(start), cubic_(cubic), tolerance_(tolerance), curves_(curves) {}

    void fit(double first, double last) {
        constexpr double shortest = 1.0 / 1024;
        const Place from = place(first);
        const Place to = place(last);
        const Point chord = to.at - from.at;
        // This joint is as far from both ends, and always lies on the circle of possible joints.
        const double turn = angle_between(from.tangent, chord) + angle_between(chord, to.tangent);
        const Point joint =
            midpoint(from.at, to.at) - (right_of(chord) * (portable::tan(turn / 4) / 2));
        const Bow before{from, joint};
        const Bow after{{joint, rotated(from.tangent, before.sweep())}, to.at};

        constexpr int probes = 12;
        bool fits = dot(from.tangent, chord) > 0 && dot(to.tangent, chord) > 0;
        bool straight = fits;
        for (int i = 1; i < probes && fits; ++i) {
            const Point at = place(std::lerp(first, last, 1.0 * i / probes)).at;
            fits = (dot(at - joint, chord) < 0 ? before : after).miss(at) <= 0.9 * tolerance_;
            straight = straight && std::abs(cross(unit(chord), at - from.at)) <= tolerance_ / 4;
        }
        if ((fits && straight) || last - first <= shortest) {
            curves_.push_back(line_to(to.at));
        } else if (fits) {
            curves_.push_back(arc_to(from.at, joint, before.sweep()));
            curves_.push_back(arc_to(joint, to.at, after.sweep()));
        } else {
            fit(first, (first + last) / 2);
            fit((first + last) / 2, last);
        }
    }

private:
    /// A control point on an end leaves the cubic no tangent exactly there.
    [[nodiscard]] Place place(double t) const {
        constexpr double inside = 1e-5;
        return {t == 1 ? cubic_.end : place_on(start_, cubic_, t).at,
                place_on(start_, cubic_, std::clamp(t, inside, 1 - inside)).tangent};
    }

    Point start_;
    const Curve& cubic_;
    double tolerance_;
    std::vector<Curve>& curves_;
};

}  // namespace

Contour without_arcs(const Contour& contour) {
    Contour result{contour.start, {}};
    for (const Curve& curve : contour.curves) {
        if (curve.kind != CurveKind::arc) {
            result.curves.push_back(curve);
        } else if (curve.end == end_of(result) || curve.radius == 0) {
            result.curves.push_back(line_to(curve.end));
        } else {
            add_cubics(end_of(result), curve, result.curves);
        }
    }
    return result;
}

Contour without_cubics(const Contour& contour, double tolerance) {
    Contour result{contour.start, {}};
    for (const Curve& curve : contour.curves) {
        const Point start = end_of(result);
        if (curve.kind != CurveKind::cubic) {
            result.curves.push_back(curve);
        } else if (rough_length(start, curve) <= tolerance) {
            result.curves.push_back(line_to(curve.end));
        } else {
            ArcFitter(start, curve, tolerance, result.curves).fit(0, 1);
        }
    }
    return result;
}

}  // namespace windrow::detail::tracing
