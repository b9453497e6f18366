#pragma once

#include <string>
#include <vector>
#include <windrow/polygons.hpp>

#include "io/columns.hpp"

namespace windrow::cli {

/// What QuPath is to take a feature for.
enum class FeatureKind { annotation, detection };

/// GeoJSON in pixel coordinates, with the columns as properties. A detection has its numbers once
/// more under "measurements", which is where QuPath looks for them.
std::string pixel_geojson(const Polygons& polygons, const std::vector<detail::Column>& columns,
                          FeatureKind kind = FeatureKind::annotation);

}  // namespace windrow::cli
