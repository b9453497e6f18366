#pragma once

#include <cstdint>
#include <windrow/raster.hpp>

#include "core/arrays.hpp"

// The rows of a raster, in which the slices of a volume follow each other.
namespace windrow::detail {

/// Samples, labels or a mask, with shape (rows, elements of a row).
inline Array in_rows(const Array& values, const Extent& extent) {
    return values.reshape({extent.rows(), values.size() / extent.rows()});
}

/// Of a raster on a CPU device, or null if it has no mask.
inline const std::uint8_t* mask_row(const Raster& raster, std::int64_t y) {
    return raster.mask ? host_data<const std::uint8_t>(raster.mask) + (y * raster.extent.width)
                       : nullptr;
}

}  // namespace windrow::detail
