#pragma once

#include <optional>
#include <span>

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// A linear or radial gradient with few stops for these pixels, if one comes within `tolerance`
/// levels of them, as a root mean square.
std::optional<Paint> fit_gradient(const Pixels& pixels, std::span<const Cell> area,
                                  float tolerance);

}  // namespace windrow::detail::tracing
