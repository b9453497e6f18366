#pragma once

#include "trace/legs.hpp"

namespace windrow::detail::tracing {

/// As fit_legs() or fit_ring_legs(), but what is all but level or upright between two turns becomes
/// an exact leg first. Left to the fit, the stem of a small letter would share a curve with its
/// rounded corners.
std::vector<Leg> fit_legs_around_stems(std::vector<Sample>& samples, bool ring);

}  // namespace windrow::detail::tracing
