#include "io/tiff/georeference.hpp"

namespace windrow::detail {
namespace {

constexpr std::size_t tie_point_numbers = 6;  // Column, row, 0, x, y and z.
constexpr std::size_t matrix_numbers = 16;
constexpr std::size_t polynomial_numbers = 92;

/// How far the point (0, 0) of the tags lies from the first pixel's corner, in pixels.
double corner_offset(const std::vector<std::uint16_t>& keys) {
    constexpr std::uint16_t raster_type = 1025;
    constexpr std::uint16_t pixel_is_point = 2;
    // After a header, each key has a number, a place, a count and a value.
    for (std::size_t i = 4; i + 4 <= keys.size(); i += 4) {
        if (keys[i] == raster_type && keys[i + 1] == 0 && keys[i + 3] == pixel_is_point) {
            return 0.5;
        }
    }
    return 0;
}

bool is_grid(const Georeference& place) {
    return place.pixel_scale.size() >= 2 && place.pixel_scale[0] != 0 &&
           place.pixel_scale[1] != 0 && place.tie_points.size() >= tie_point_numbers;
}

}  // namespace

Georeference Georeference::with_pixels_scaled(double across, double down) const {
    Georeference scaled = *this;
    const double offset = corner_offset(keys);
    const std::array factors{across, down};
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const double factor = factors[axis];
        if (factor == 1) {
            continue;
        }
        // Where the new (0, 0) lies among the old pixels.
        const double shift = offset * (factor - 1);
        if (is_grid(*this)) {
            scaled.tie_points[axis] /= factor;
            scaled.tie_points[3 + axis] += shift * pixel_scale[axis] * (axis == 0 ? 1 : -1);
            scaled.pixel_scale[axis] *= factor;
        } else {
            for (std::size_t i = axis; i < tie_points.size(); i += tie_point_numbers) {
                scaled.tie_points[i] = (tie_points[i] - shift) / factor;
            }
        }
        for (std::size_t row = 0; matrix.size() == matrix_numbers && row < 12; row += 4) {
            scaled.matrix[row + 3] += shift * matrix[row + axis];
            scaled.matrix[row + axis] *= factor;
        }
        if (rational_polynomials.size() == polynomial_numbers) {
            // The offsets and scales of lines and samples, which count from a pixel's centre.
            double& centre = scaled.rational_polynomials[3 - axis];
            centre = ((centre + 0.5) / factor) - 0.5;
            scaled.rational_polynomials[8 - axis] /= factor;
        }
    }
    return scaled;
}

std::optional<std::array<double, 6>> Georeference::transform() const {
    std::array<double, 6> t{};
    if (is_grid(*this)) {
        // As GDAL does, take a negative height for a writer's slip, and north for up.
        const double height = pixel_scale[1] < 0 ? -pixel_scale[1] : pixel_scale[1];
        t = {tie_points[3] - (tie_points[0] * pixel_scale[0]),
             pixel_scale[0],
             0,
             tie_points[4] + (tie_points[1] * height),
             0,
             -height};
    } else if (matrix.size() == matrix_numbers) {
        t = {matrix[3], matrix[0], matrix[1], matrix[7], matrix[4], matrix[5]};
    } else {
        return std::nullopt;
    }
    const double offset = corner_offset(keys);
    t[0] -= offset * (t[1] + t[2]);
    t[3] -= offset * (t[4] + t[5]);
    return t;
}

void Georeference::set_transform(std::array<double, 6> t) {
    const double offset = corner_offset(keys);
    t[0] += offset * (t[1] + t[2]);
    t[3] += offset * (t[4] + t[5]);
    pixel_scale = tie_points = matrix = {};
    // Simple programs know only the form for north up.
    if (t[2] == 0 && t[4] == 0 && t[5] < 0) {
        pixel_scale = {t[1], -t[5], 0};
        tie_points = {0, 0, 0, t[0], t[3], 0};
    } else {
        matrix = {t[1], t[2], 0, t[0], t[4], t[5], 0, t[3], 0, 0, 0, 0, 0, 0, 0, 1};
    }
}

}  // namespace windrow::detail
