#include "polygon_saves.hpp"

#include "core/fail.hpp"
#include "io/extensions.hpp"
#include "io/gdal/module.hpp"
#include "io/modules.hpp"
#include "io/tiff/tags.hpp"

namespace windrow::cli {
namespace {

const detail::GdalModule& gdal(const std::filesystem::path& path) {
    try {
        return detail::load_module<detail::GdalModule>();
    } catch (const Error& error) {
        detail::fail(error.code(), path.string(),
                     ": GeoPackages and the polygons of a map are written by GDAL, and ",
                     error.what());
    }
}

}  // namespace

Save save_polygons(Item& item, const std::filesystem::path& path, const Polygons& polygons,
                   const std::vector<detail::Column>& columns, const FileTags& source,
                   FeatureKind kind) {
    const bool is_package = detail::extension_of(path) == ".gpkg";
    const detail::Georeference place = source ? source->place : detail::Georeference{};
    const auto transform = place.transform();
    if (place && !transform) {
        item.notes.push_back(path.string() + " is in pixels, since the scene has no transform");
    }
    if (!transform && !is_package) {
        return save_text(path, pixel_geojson(polygons, columns, kind));
    }
    detail::MapLayer layer{&polygons, columns};
    if (transform) {
        layer.transform = *transform;
        layer.geotiff = detail::geotiff_of_a_pixel(place);
    }
    detail::FeatureFile file = gdal(path).to_features(
        layer, is_package ? detail::FeatureFormat::geopackage : detail::FeatureFormat::geojson);
    if (transform && !file.names_its_system) {
        item.notes.push_back(path.string() + " names no coordinate system, since the scene's " +
                             (is_package || place.keys.empty()
                                  ? "is not known"
                                  : "has no EPSG code; .gpkg needs none"));
    }
    return save_text(path, std::move(file.bytes));
}

}  // namespace windrow::cli
