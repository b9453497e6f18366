#include <cpl_conv.h>
#include <cpl_error.h>
#include <cpl_vsi.h>
#include <gdal.h>
#include <gdal_frmts.h>
#include <ogr_api.h>
#include <ogr_srs_api.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <mutex>
#include <vector>

#include "core/fail.hpp"
#include "io/gdal/module.hpp"

// Their own header is GDAL's whole C++ interface.
extern "C" {
void RegisterOGRGeoJSON();     // NOLINT(readability-identifier-naming)
void RegisterOGRGeoPackage();  // NOLINT(readability-identifier-naming)
}

namespace windrow::detail {
namespace {

template <auto Release>
struct Releaser {
    void operator()(void* handle) const { Release(handle); }
};
template <auto Release>
using Owned = std::unique_ptr<void, Releaser<Release>>;
using Dataset = Owned<GDALClose>;
using Geometry = Owned<OGR_G_DestroyGeometry>;
using CoordinateSystem = Owned<OSRRelease>;

void check(bool succeeded) {
    if (!succeeded) {
        fail(ErrorCode::io, "GDAL cannot make the polygons: ", CPLGetLastErrorMsg());
    }
}

void start_gdal() {
    static std::once_flag once;
    std::call_once(once, [] {
        CPLSetErrorHandler(CPLQuietErrorHandler);
        CPLSetConfigOption("GDAL_PAM_ENABLED", "NO");
        // A GeoPackage holds the time of its making, and the same job should give the same bytes.
        CPLSetConfigOption("OGR_CURRENT_DATE", "1970-01-01T00:00:00.000Z");
        OSRSetPROJEnableNetwork(0);
        GDALRegister_GTiff();
        RegisterOGRGeoJSON();
        RegisterOGRGeoPackage();
    });
}

/// A name in GDAL's file system in memory.
class MemoryFile {
public:
    explicit MemoryFile(const char* extension) {
        static std::atomic<int> made = 0;
        name_ = concat("/vsimem/windrow-", made++, extension);
    }
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;
    ~MemoryFile() { VSIUnlink(name()); }

    [[nodiscard]] const char* name() const { return name_.c_str(); }
    [[nodiscard]] std::string bytes() const {
        vsi_l_offset size = 0;
        const GByte* const data = VSIGetMemFileBuffer(name(), &size, 0);
        check(data != nullptr);
        return {reinterpret_cast<const char*>(data), static_cast<std::size_t>(size)};
    }

private:
    std::string name_;
};

/// Null if the file states none.
CoordinateSystem system_of(std::string geotiff) {
    if (geotiff.empty()) {
        return {};
    }
    const MemoryFile file(".tif");
    VSIFCloseL(VSIFileFromMemBuffer(file.name(), reinterpret_cast<GByte*>(geotiff.data()),
                                    geotiff.size(), 0));
    const std::array<const char*, 2> drivers{"GTiff", nullptr};
    const std::array<const char*, 1> no_files_beside{};
    const Dataset scene(
        GDALOpenEx(file.name(), GDAL_OF_RASTER, drivers.data(), nullptr, no_files_beside.data()));
    check(scene != nullptr);
    OGRSpatialReferenceH system = GDALGetSpatialRef(scene.get());
    return CoordinateSystem(system == nullptr ? nullptr : OSRClone(system));
}

bool has_epsg_code(OGRSpatialReferenceH system) {
    const char* const authority = OSRGetAuthorityName(system, nullptr);
    return authority != nullptr && std::string_view(authority) == "EPSG";
}

/// GeoJSON can name only a system that has a code, and many scenes spell a common one out.
CoordinateSystem with_epsg_code(CoordinateSystem system) {
    if (!system || has_epsg_code(system.get())) {
        return system;
    }
    constexpr int equivalent = 70;  // PROJ's confidence in a system that differs only by name.
    int count = 0;
    int* confidences = nullptr;
    OGRSpatialReferenceH* const matches =
        OSRFindMatches(system.get(), nullptr, &count, &confidences);
    CoordinateSystem found;
    for (int i = 0; i < count && !found; ++i) {
        if (confidences[i] >= equivalent && has_epsg_code(matches[i])) {
            found.reset(OSRClone(matches[i]));
            OSRSetAxisMappingStrategy(found.get(), OAMS_TRADITIONAL_GIS_ORDER);
        }
    }
    OSRFreeSRSArray(matches);
    CPLFree(confidences);
    return found;
}

void add_field(OGRLayerH layer, const Column& column) {
    const auto type = std::visit(
        []<class T>(const std::vector<T>& /*values*/) {
            if constexpr (std::is_integral_v<T>) {
                return OFTInteger64;
            }
            return std::is_floating_point_v<T> ? OFTReal : OFTString;
        },
        column.values);
    OGRFieldDefnH field = OGR_Fld_Create(column.name.c_str(), type);
    if (std::holds_alternative<std::vector<float>>(column.values)) {
        OGR_Fld_SetSubType(field, OFSTFloat32);
    }
    const OGRErr error = OGR_L_CreateField(layer, field, 0);
    OGR_Fld_Destroy(field);
    check(error == OGRERR_NONE);
}

void set_field(OGRFeatureH feature, int field, const Column& column, std::size_t region) {
    std::visit(
        [&]<class T>(const std::vector<T>& values) {
            if constexpr (std::is_integral_v<T>) {
                OGR_F_SetFieldInteger64(feature, field, values[region]);
            } else if constexpr (!std::is_floating_point_v<T>) {
                OGR_F_SetFieldString(feature, field, values[region].c_str());
            } else if (std::isfinite(values[region])) {
                OGR_F_SetFieldDouble(feature, field, values[region]);
            } else {
                OGR_F_SetFieldNull(feature, field);
            }
        },
        column.values);
}

Geometry polygon_on_map(const MapLayer& layer, std::int32_t index) {
    const Polygons& all = *layer.polygons;
    const std::array<double, 6>& t = layer.transform;
    // Most maps have north up, which mirrors a ring. Outer rings must still run anticlockwise.
    const bool mirrors = t[1] * t[5] < t[2] * t[4];
    Geometry polygon(OGR_G_CreateGeometry(wkbPolygon));
    for (auto r = all.polygon_offsets[index]; r < all.polygon_offsets[index + 1]; ++r) {
        const int count = all.ring_offsets[r + 1] - all.ring_offsets[r];
        OGRGeometryH ring = OGR_G_CreateGeometry(wkbLinearRing);
        OGR_G_SetPointCount(ring, count);
        for (int i = 0; i < count; ++i) {
            const auto [x, y] = all.points[all.ring_offsets[r] + i];
            OGR_G_SetPoint_2D(ring, mirrors ? count - 1 - i : i, t[0] + (t[1] * x) + (t[2] * y),
                              t[3] + (t[4] * x) + (t[5] * y));
        }
        OGR_G_AddGeometryDirectly(polygon.get(), ring);
    }
    return polygon;
}

void add_features(OGRLayerH target, const MapLayer& layer, bool has_parts) {
    const std::vector<std::int32_t>& offsets = layer.polygons->region_offsets;
    for (std::size_t region = 0; region + 1 < offsets.size(); ++region) {
        if (offsets[region] == offsets[region + 1]) {
            continue;
        }
        const Owned<OGR_F_Destroy> feature(OGR_F_Create(OGR_L_GetLayerDefn(target)));
        for (int field = 0; field < std::ssize(layer.columns); ++field) {
            set_field(feature.get(), field, layer.columns[field], region);
        }
        Geometry outline = has_parts ? Geometry(OGR_G_CreateGeometry(wkbMultiPolygon))
                                     : polygon_on_map(layer, offsets[region]);
        for (std::int32_t i = offsets[region]; has_parts && i < offsets[region + 1]; ++i) {
            OGR_G_AddGeometryDirectly(outline.get(), polygon_on_map(layer, i).release());
        }
        OGR_F_SetGeometryDirectly(feature.get(), outline.release());
        check(OGR_L_CreateFeature(target, feature.get()) == OGRERR_NONE);
    }
}

FeatureFile to_features(const MapLayer& layer, FeatureFormat format) {
    start_gdal();
    const bool is_package = format == FeatureFormat::geopackage;
    const CoordinateSystem system =
        is_package ? system_of(layer.geotiff) : with_epsg_code(system_of(layer.geotiff));
    // A layer has one type of geometry.
    const std::vector<std::int32_t>& offsets = layer.polygons->region_offsets;
    const bool has_parts = std::ranges::adjacent_find(
                               offsets, [](auto a, auto b) { return b - a > 1; }) != offsets.end();

    const MemoryFile file(is_package ? ".gpkg" : ".geojson");
    Dataset dataset(GDALCreate(GDALGetDriverByName(is_package ? "GPKG" : "GeoJSON"), file.name(), 0,
                               0, 0, GDT_Unknown, nullptr));
    check(dataset != nullptr);
    OGRLayerH target = GDALDatasetCreateLayer(dataset.get(), "regions", system.get(),
                                              has_parts ? wkbMultiPolygon : wkbPolygon, nullptr);
    check(target != nullptr);
    for (const Column& column : layer.columns) {
        add_field(target, column);
    }
    check(OGR_L_StartTransaction(target) == OGRERR_NONE);
    add_features(target, layer, has_parts);
    check(OGR_L_CommitTransaction(target) == OGRERR_NONE);
    check(GDALClose(dataset.release()) == CE_None);
    return {file.bytes(), system != nullptr};
}

}  // namespace

extern "C" const GdalModule windrow_gdal{.to_features = to_features};

}  // namespace windrow::detail
