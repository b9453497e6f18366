#pragma once

#include <windrow/device.hpp>

#include "trace/borders.hpp"
#include "trace/paint.hpp"

namespace windrow::detail::tracing {

/// Everything that paths are put together from.
struct PlanarMap {
    Faces faces;
    Borders borders;
    std::vector<Contour> curves;  ///< Of each chain.
    std::vector<Fill> fills;      ///< Of each label.
    /// Whether the curves run exactly between pixels, and must stay so.
    bool square = false;
};

/// One path for each face, each over those around it and reaching under those over it.
std::vector<Path> stacked_paths(const Device& device, const PlanarMap& map);

/// One path for each fill. They share their borders and do not overlap.
std::vector<Path> cutout_paths(const PlanarMap& map);

}  // namespace windrow::detail::tracing
