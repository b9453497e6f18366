#include "trace/trigonometry.hpp"

#include <array>
#include <cmath>
#include <numbers>

namespace windrow::detail::tracing::portable {
namespace {

constexpr double quarter_turn = std::numbers::pi / 2;
// A quarter turn in two parts, of which the first has so few bits that its multiples are exact.
constexpr double quarter_turn_head = 0x1.921fb544p0;
constexpr double quarter_turn_tail = 0x1.0b4611a626331p-34;

/// Taylor's series for cos(x) if `first` is 1, and for sin(x) / x if it is 2, up to an eighth turn.
template <int first>
double series(double x) {
    double sum = 1;
    for (int factor = first + 14; factor >= first; factor -= 2) {
        sum = 1 - (sum * (x * x * (1.0 / (factor * (factor + 1)))));
    }
    return sum;
}

/// The sine of an angle that is further by some quarter turns.
double turned_sine(double angle, int further) {
    const double quarters = std::nearbyint(angle / quarter_turn);
    const double rest = angle - (quarters * quarter_turn_head) - (quarters * quarter_turn_tail);
    const long quadrant = std::lrint(quarters) + further;
    const double size = (quadrant & 1) == 0 ? rest * series<2>(rest) : series<1>(rest);
    return (quadrant & 2) == 0 ? size : -size;
}

/// From 0 to 1: the angle of the nearest eighth, and a series for what is left.
double arctangent(double slope) {
    static constexpr std::array<double, 9> of_eighths{0.0,
                                                      0.12435499454676144,
                                                      0.24497866312686414,
                                                      0.35877067027057225,
                                                      0.4636476090008061,
                                                      0.5585993153435624,
                                                      0.6435011087932844,
                                                      0.7188299996216245,
                                                      0.7853981633974483};
    const double eighths = std::nearbyint(8 * slope);
    const double rest = ((8 * slope) - eighths) / (8 + (slope * eighths));
    double sum = 0;
    for (int power = 13; power >= 1; power -= 2) {
        sum = (1.0 / power) - (sum * (rest * rest));
    }
    return of_eighths[static_cast<int>(eighths)] + (rest * sum);
}

}  // namespace

double sin(double angle) { return turned_sine(angle, 0); }

double cos(double angle) { return turned_sine(angle, 1); }

double tan(double angle) { return sin(angle) / cos(angle); }

double asin(double sine) { return atan2(sine, std::sqrt((1 - sine) * (1 + sine))); }

double atan2(double y, double x) {
    const bool is_steep = std::abs(y) > std::abs(x);
    const double slope = std::abs(is_steep ? x / y : y / x);
    if (std::isnan(slope)) {
        return std::atan2(y, x);  // Two zeros, two infinities or a NaN: the standard fixes these.
    }
    const double acute = is_steep ? quarter_turn - arctangent(slope) : arctangent(slope);
    return std::copysign(std::signbit(x) ? std::numbers::pi - acute : acute, y);
}

}  // namespace windrow::detail::tracing::portable
