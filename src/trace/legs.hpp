#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "trace/geometry.hpp"

namespace windrow::detail::tracing {

struct Sample {
    Point at;
    double tolerance = 0;  ///< The root mean square distance at which a curve may pass.

    [[nodiscard]] double weight() const { return 1 / square(tolerance); }
    /// The farthest that a curve may pass.
    [[nodiscard]] double reach() const { return 0.2 + (2 * tolerance); }
};

/// Prices that a fit trades against misfit(). A curve must earn its place against a line.
inline constexpr double line_price = 1;
inline constexpr double arc_price = 1.45;
inline constexpr double cubic_price = 1.8;

/// Two legs that double back at least this far apart are the sides of a line with a blunt end.
inline constexpr double narrowest_cap = 0.25;

/// The price of missing `count` samples by a sum of weighted squares. A short curve may miss by
/// more than a long one, whose error covers a larger area and is less likely to be noise.
inline double misfit(double weighted_squares, double count) {
    constexpr double short_curve = 7;
    return weighted_squares / (count + short_curve) * std::min(0.6 + (count / 18), 4.0);
}

/// One leg of a chain: an unbounded line or circle, fitted to the samples from `first` to `last`.
struct Leg {
    int first = 0;
    int last = 0;
    Point origin;        ///< A point on the line, or the centre.
    Point direction;     ///< Of the line.
    double radius = 0;   ///< 0 for a line, and negative for a circle that turns anticlockwise.
    bool exact = false;  ///< Whether it is level or upright, and no curve may take its place.

    [[nodiscard]] bool straight() const { return radius == 0; }
    [[nodiscard]] Point nearest(Point to) const {
        return straight() ? origin + (direction * dot(to - origin, direction))
                          : origin + (unit(to - origin) * std::abs(radius));
    }
    [[nodiscard]] Point tangent(Point near) const {
        return straight() ? direction : right_of(unit(near - origin)) * (radius > 0 ? 1 : -1);
    }
};

/// The cheapest run of lines and circles through at least two samples. Neighbours share a sample.
std::vector<Leg> fit_legs(std::span<const Sample> samples);

/// Whether one whole circle is as good as any run of legs.
bool fits_one_circle(std::span<const Sample> ring);

/// The same as fit_legs() for a ring. It rotates the samples to start where two legs meet, and
/// repeats the first at the end. A single leg is a whole circle.
std::vector<Leg> fit_ring_legs(std::vector<Sample>& samples);

}  // namespace windrow::detail::tracing
