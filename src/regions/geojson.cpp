#include "regions/geojson.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace windrow {
namespace {

using Offsets = std::vector<std::int32_t>;

void check_offsets(const char* name, const Offsets& offsets, std::size_t items) {
    detail::require(!offsets.empty() && offsets.front() == 0 && std::ranges::is_sorted(offsets) &&
                        static_cast<std::size_t>(offsets.back()) == items,
                    "to_geojson: ", name, " must rise from 0 to ", items);
}

/// Writes a JSON array of the parts of one item.
template <class Write>
void write_parts(std::string& text, const Offsets& offsets, std::size_t item, const Write& write) {
    text += '[';
    for (std::int32_t part = offsets[item]; part < offsets[item + 1]; ++part) {
        text += part == offsets[item] ? "" : ",";
        write(part);
    }
    text += ']';
}

}  // namespace

std::string detail::geojson_with(const Polygons& polygons,
                                 const AppendProperties& append_properties) {
    const Offsets& regions = polygons.region_offsets;
    check_offsets("ring_offsets", polygons.ring_offsets, polygons.points.size());
    check_offsets("polygon_offsets", polygons.polygon_offsets, polygons.ring_offsets.size() - 1);
    check_offsets("region_offsets", regions, polygons.polygon_offsets.size() - 1);

    std::string text = R"({"type":"FeatureCollection","features":[)";
    const auto write_point = [&](std::size_t point) {
        const auto [x, y] = polygons.points[point];
        text.append("[").append(std::to_string(x)).append(",").append(std::to_string(y)) += ']';
    };
    const auto write_ring = [&](std::size_t ring) {
        write_parts(text, polygons.ring_offsets, ring, write_point);
    };
    const auto write_polygon = [&](std::size_t polygon) {
        write_parts(text, polygons.polygon_offsets, polygon, write_ring);
    };
    for (std::size_t region = 0; region + 1 < regions.size(); ++region) {
        const std::int32_t pieces = regions[region + 1] - regions[region];
        if (pieces == 0) {
            continue;
        }
        text += regions[region] == 0 ? "\n" : ",\n";
        text += R"({"type":"Feature","geometry":{"type":)";
        if (pieces == 1) {
            text += R"("Polygon","coordinates":)";
            write_polygon(regions[region]);
        } else {
            text += R"("MultiPolygon","coordinates":)";
            write_parts(text, regions, region, write_polygon);
        }
        text += R"(},"properties":{)";
        append_properties(text, region);
        text += "}}";
    }
    text += "\n]}\n";
    return text;
}

std::string to_geojson(const Polygons& polygons) {
    return detail::geojson_with(polygons, [](std::string& text, std::size_t region) {
        text.append(R"("label":)").append(std::to_string(region + 1));
    });
}

}  // namespace windrow
