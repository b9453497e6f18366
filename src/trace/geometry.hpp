#pragma once

#include <cmath>
#include <numbers>
#include <windrow/trace.hpp>

#include "trace/trigonometry.hpp"

// Points as vectors. With y downwards, a positive cross product or angle is a clockwise turn.
namespace windrow::detail::tracing {

inline constexpr double pi = std::numbers::pi;
inline constexpr double degree = pi / 180;

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(Point a, double scale) { return {a.x * scale, a.y * scale}; }
inline double dot(Point a, Point b) { return (a.x * b.x) + (a.y * b.y); }
inline double cross(Point a, Point b) { return (a.x * b.y) - (a.y * b.x); }
inline double length(Point a) { return std::sqrt(dot(a, a)); }
inline double distance(Point a, Point b) { return length(a - b); }
inline Point midpoint(Point a, Point b) { return (a + b) * 0.5; }
inline double square(double value) { return value * value; }

/// A quarter turn clockwise: what is on the right of someone who walks along `a`.
inline Point right_of(Point a) { return {-a.y, a.x}; }

/// Along x for a vector of no length.
inline Point unit(Point a) {
    const double size = length(a);
    return size > 1e-12 ? a * (1 / size) : Point{1, 0};
}

inline double angle_between(Point from, Point to) {
    return portable::atan2(cross(from, to), dot(from, to));
}

inline Point rotated(Point a, double angle) {
    return (a * portable::cos(angle)) + (right_of(a) * portable::sin(angle));
}

/// The eigenvector of the larger eigenvalue of a symmetric matrix.
inline Point principal_axis(double xx, double xy, double yy) {
    const double half = (xx - yy) / 2;
    const double root = std::sqrt((half * half) + (xy * xy));
    const Point axis = half >= 0 ? Point{half + root, xy} : Point{xy, root - half};
    return unit(axis);
}

/// The point nearest to some lines, by least squares.
class LineMeeting {
public:
    void add(Point through, Point direction, double weight) {
        const Point normal = right_of(direction);
        xx_ += weight * normal.x * normal.x;
        xy_ += weight * normal.x * normal.y;
        yy_ += weight * normal.y * normal.y;
        sum_ = sum_ + (normal * (weight * dot(normal, through)));
    }

    /// `pull` draws the result towards `guess`, which settles it where the lines are parallel.
    [[nodiscard]] Point solve(Point guess, double pull) const {
        const double xx = xx_ + pull;
        const double yy = yy_ + pull;
        const Point sum = sum_ + (guess * pull);
        return Point{(yy * sum.x) - (xy_ * sum.y), (xx * sum.y) - (xy_ * sum.x)} *
               (1 / ((xx * yy) - (xy_ * xy_)));
    }

private:
    double xx_ = 0;
    double xy_ = 0;
    double yy_ = 0;
    Point sum_;
};

}  // namespace windrow::detail::tracing
