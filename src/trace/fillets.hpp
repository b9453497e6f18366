#pragma once

#include "trace/legs.hpp"

namespace windrow::detail::tracing {

/// Replaces a leg between two longer lines by the circle that touches both, where that fits as
/// well. A long line hardly notices the start of a rounded corner, so left alone it would take too
/// much of it and leave a chamfer.
void fit_fillets(std::span<const Sample> samples, bool ring, std::vector<Leg>& legs);

}  // namespace windrow::detail::tracing
