#pragma once

#include "trace/legs.hpp"

namespace windrow::detail::tracing {

/// As fit_legs() or fit_ring_legs(), but what is all but level or upright between two turns becomes
/// an exact leg first. Left to the fit, the stem of a small letter would share a curve with its
/// rounded corners. Samples whose tolerance reaches `loosest` are too faint or jagged for that.
std::vector<Leg> fit_legs_around_stems(std::vector<Sample>& samples, bool ring, double loosest);

}  // namespace windrow::detail::tracing
