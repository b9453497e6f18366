#pragma once

#include <span>

#include "trace/scene.hpp"

// For what has no flat colours: small cells are merged into regions, each with a flat colour or a
// gradient of two stops, for as long as that adds less squared error than a region's `price`.
namespace windrow::detail::tracing {

/// The price of a region in a photo, at the default detail.
inline constexpr double photo_region_price = 7850;

/// Paints the pixels whose cell is not `none`. Cells are numbered from 0 to below `count`.
void shade_cells(const Scene& scene, Labels cells, std::uint32_t count, double price,
                 Painting& painting);

/// The same for some areas of art, starting from their pixels.
void shade_areas(const Scene& scene, std::span<const std::vector<Cell>> areas, double price,
                 Painting& painting);

}  // namespace windrow::detail::tracing
