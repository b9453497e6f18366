#pragma once

#include "trace/legs.hpp"

namespace windrow::detail::tracing {

/// Adds exact legs for the upper and lower sides of serifs and short bars, which have too few
/// samples to pass for stems. The samples are a letter's ring, which starts and ends at the first
/// stem.
void add_serifs(std::span<const Sample> ring, std::vector<Leg>& stems);

}  // namespace windrow::detail::tracing
