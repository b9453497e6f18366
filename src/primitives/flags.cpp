#include "primitives/flags.hpp"

#include <windrow/elementwise.hpp>

#include "core/extents.hpp"
#include "core/fail.hpp"

namespace windrow::detail {

Array byte_flags(std::string_view operation, std::string_view name, const Array& flags) {
    require(flags.dtype() != DType::f16 && flags.dtype() != DType::f32, operation, ": ", name,
            " must be integers, got ", flags.dtype());
    return flags.dtype() == DType::u8 ? flags : not_equal(flags, 0);
}

Array checked_mask(std::string_view operation, const Array& mask, const Raster& raster) {
    if (!mask) {
        return {};
    }
    return byte_flags(operation, "mask",
                      fitted(operation, "mask", mask, raster.extent, raster.device()));
}

}  // namespace windrow::detail
