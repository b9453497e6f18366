#include "core/extents.hpp"

#include <algorithm>
#include <cmath>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "core/rasters.hpp"

namespace windrow::detail {

Extent extent_of(std::string_view operation, std::string_view name, const Array& values) {
    require(static_cast<bool>(values), operation, ": ", name, " must be an array, got none");
    const Shape shape = values.shape();
    require(shape.size() == 2 || shape.size() == 3, operation, ": ", name,
            " must have shape (height, width) or (depth, height, width), got ", shape);
    if (shape.size() == 2 || shape[2] == 1) {
        return {.width = shape[1], .height = shape[0]};
    }
    return {.width = shape[2], .height = shape[1], .depth = shape[0], .axes = 3};
}

Shape pixel_shape(const Extent& extent) {
    return extent.axes == 3 ? Shape{extent.depth, extent.height, extent.width}
                            : Shape{extent.height, extent.width};
}

Array fitted(std::string_view operation, std::string_view name, const Array& values,
             const Extent& extent, const Device& device) {
    require(static_cast<bool>(values), operation, ": ", name, " must be an array, got none");
    require_same_device(operation, device, values.device());
    const Shape wanted = pixel_shape(extent);
    Shape shape = values.shape();
    if (shape.size() == wanted.size() + 1 && shape.back() == 1) {
        shape.pop_back();
    }
    require(shape == wanted, operation, ": ", name, " must have shape ", wanted, ", got ",
            values.shape());
    return values.reshape(wanted);
}

std::array<double, 3> checked_spacing(std::string_view operation,
                                      const std::vector<double>& spacing, const Extent& extent) {
    require(spacing.empty() || std::ssize(spacing) == extent.axes, operation,
            ": spacing must have a number for each of ", extent.axes, " axes, got ",
            spacing.size());
    for (const double step : spacing) {
        require(std::isfinite(step) && step > 0, operation, ": a spacing must be above 0, got ",
                step);
    }
    std::array<double, 3> steps{1, 1, 1};
    std::ranges::copy_backward(spacing, steps.end());
    return steps;
}

Raster raster_of_values(std::string_view operation, std::string_view name, const Array& values,
                        const std::vector<double>& spacing) {
    const Extent extent = extent_of(operation, name, values);
    require(values.dtype() != DType::f16, operation, ": ", name,
            " must be integers or f32, got f16");
    return raster_over(operation, values,
                       {.extent = extent,
                        .channels = {.count = 1, .meaning = Meaning::bands},
                        .dtype = values.dtype(),
                        .spacing = checked_spacing(operation, spacing, extent)});
}

}  // namespace windrow::detail
