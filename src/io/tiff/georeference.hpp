#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace windrow::detail {

/// The tags of OGC GeoTIFF 1.1, as a file has them. The coordinate system is never interpreted, so
/// it is handed on exactly.
struct Georeference {
    std::vector<double> pixel_scale;
    std::vector<double> tie_points;
    std::vector<double> matrix;
    std::vector<double> rational_polynomials;
    std::vector<std::uint16_t> keys;
    std::vector<double> key_numbers;
    std::string key_text;

    explicit operator bool() const {
        return !tie_points.empty() || !matrix.empty() || !rational_polynomials.empty() ||
               !keys.empty();
    }

    /// The same ground, in pixels that are this many times as wide and as high.
    [[nodiscard]] Georeference with_pixels_scaled(double across, double down) const;

    /// From pixels' corners to the map, in GDAL's order: x = t[0] + t[1] column + t[2] row, and y
    /// likewise. Nothing if there are only control points.
    [[nodiscard]] std::optional<std::array<double, 6>> transform() const;
    void set_transform(std::array<double, 6> t);
};

}  // namespace windrow::detail
