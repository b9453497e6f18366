#pragma once

#include <array>
#include <span>
#include <string>
#include <windrow/polygons.hpp>

#include "io/columns.hpp"

namespace windrow::detail {

enum class FeatureFormat { geojson, geopackage };

struct MapLayer {
    const Polygons* polygons = nullptr;
    std::span<const Column> columns;
    /// As Georeference::transform() gives it.
    std::array<double, 6> transform{0, 1, 0, 0, 0, 1};
    /// The bytes of a GeoTIFF that is in the layer's coordinate system, or none.
    std::string geotiff{};
};

struct FeatureFile {
    std::string bytes;
    bool names_its_system = false;
};

/// GDAL works in memory alone. It is given no name of the user's and no file but one of Windrow's
/// making, and of its drivers it has only those for GeoTIFF and the two formats.
struct GdalModule {
    static constexpr const char* name = "gdal";

    FeatureFile (*to_features)(const MapLayer& layer, FeatureFormat format);
};

extern "C" const GdalModule windrow_gdal;

}  // namespace windrow::detail
