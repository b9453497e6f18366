#pragma once

// C libraries differ in the last bit of these, which is enough to tip a choice between two curves
// that fit equally well. These use only IEEE 754's exactly rounded operations, so a drawing is the
// same everywhere. They are within a few units of the last place, for angles of a few turns.
namespace windrow::detail::tracing::portable {

double sin(double angle);
double cos(double angle);
double tan(double angle);
double asin(double sine);
double atan2(double y, double x);

}  // namespace windrow::detail::tracing::portable
