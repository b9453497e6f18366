#pragma once

#include <filesystem>
#include <vector>
#include <windrow/polygons.hpp>

#include "io/columns.hpp"
#include "job.hpp"
#include "pixel_polygons.hpp"

namespace windrow::cli {

/// Writes GeoJSON or a GeoPackage with the columns as attributes: in the coordinates of the map
/// that `source` is the tags of, or else in pixels. What the file cannot say goes to the item's
/// notes.
Save save_polygons(Item& item, const std::filesystem::path& path, const Polygons& polygons,
                   const std::vector<detail::Column>& columns, const FileTags& source,
                   FeatureKind kind = FeatureKind::annotation);

}  // namespace windrow::cli
