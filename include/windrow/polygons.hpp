#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>
#include <windrow/regions.hpp>

namespace windrow {

struct PolygonOptions {
    /// How far an outline may stray from the pixels' edges, in pixels. 0 keeps it exact.
    double tolerance = 0;
};

/// Outlines in host memory, laid out as GeoArrow's multipolygons. Each list of offsets starts with
/// 0, and item i reaches from offset i up to offset i + 1 of the list before.
struct Polygons {
    /// x and y. The top left pixel reaches from (0, 0) to (1, 1).
    std::vector<std::array<std::int32_t, 2>> points;
    /// A ring ends with its first point. Its signed area is positive, or negative for a hole.
    std::vector<std::int32_t> ring_offsets{0};
    /// A polygon is an outer ring, and then its holes.
    std::vector<std::int32_t> polygon_offsets{0};
    /// Region i is label i + 1. It has a polygon for each piece whose pixels join by their sides.
    std::vector<std::int32_t> region_offsets{0};
};

/// The outlines of an image's regions. At any tolerance each region is valid by the OGC's rules and
/// keeps its pieces and holes, and neighbours have the same points along their border, so that they
/// neither part nor overlap. It runs on one thread of the host, and so waits.
Polygons region_polygons(const Regions& regions, const PolygonOptions& options = {});

/// A FeatureCollection in pixel coordinates. Each region that has a pixel is a Polygon or a
/// MultiPolygon, with the property "label".
std::string to_geojson(const Polygons& polygons);

}  // namespace windrow
