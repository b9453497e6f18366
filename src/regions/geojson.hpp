#pragma once

#include <functional>
#include <string>
#include <windrow/polygons.hpp>

namespace windrow::detail {

/// Appends the members of a feature's properties to the text. Region i is label i + 1.
using AppendProperties = std::function<void(std::string& text, std::size_t region)>;

/// to_geojson(), with other properties.
std::string geojson_with(const Polygons& polygons, const AppendProperties& append_properties);

}  // namespace windrow::detail
