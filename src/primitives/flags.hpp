#pragma once

#include <string_view>
#include <windrow/raster.hpp>

namespace windrow::detail {

/// Throws unless `flags` holds integers. Gives them as u8, of which any but 0 is set.
Array byte_flags(std::string_view operation, std::string_view name, const Array& flags);

/// byte_flags() of a mask for the raster, in pixel_shape(). No mask gives none.
Array checked_mask(std::string_view operation, const Array& mask, const Raster& raster);

}  // namespace windrow::detail
