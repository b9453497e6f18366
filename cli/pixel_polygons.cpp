#include "pixel_polygons.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "region_table.hpp"
#include "regions/geojson.hpp"

namespace windrow::cli {
namespace {

std::string quoted(const std::string& text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::string pixel_geojson(const Polygons& polygons, const std::vector<detail::Column>& columns,
                          FeatureKind kind) {
    std::vector<std::string> keys;
    keys.reserve(columns.size());
    for (const detail::Column& column : columns) {
        keys.push_back(cli::quoted(column.name) + ':');
    }
    return detail::geojson_with(polygons, [&](std::string& text, std::size_t region) {
        std::string measurements;
        for (std::size_t column = 0; column < columns.size(); ++column) {
            text += column == 0 ? "" : ",";
            const std::size_t start = text.size();
            text += keys[column];
            const auto append = [&]<class Value>(const std::vector<Value>& values) {
                if constexpr (std::is_arithmetic_v<Value>) {
                    append_number(text, values[region], true);
                    if (std::isfinite(values[region])) {
                        measurements.append(measurements.empty() ? "" : ",").append(text, start);
                    }
                } else {
                    text += cli::quoted(values[region]);
                }
            };
            std::visit(append, columns[column].values);
        }
        if (kind == FeatureKind::detection) {
            text.append(R"(,"objectType":"detection","measurements":{)").append(measurements) +=
                '}';
        }
    });
}

}  // namespace windrow::cli
