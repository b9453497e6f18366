#pragma once

#include <array>
#include <string_view>
#include <vector>
#include <windrow/raster.hpp>

// Bare arrays with one number a pixel: labels, flags and heights. Rank 2 is an image and rank 3 a
// volume, except that (height, width, 1), which an image's comparison gives, is an image too.
namespace windrow::detail {

/// Throws for any other array. `name` is the argument's.
Extent extent_of(std::string_view operation, std::string_view name, const Array& values);

/// (height, width), after the depth if there is one.
Shape pixel_shape(const Extent& extent);

/// Throws unless `values` has one element for each pixel of `extent`, on `device`. Gives it
/// pixel_shape().
Array fitted(std::string_view operation, std::string_view name, const Array& values,
             const Extent& extent, const Device& device);

/// Along depth, height and width, from a number for each of the extent's axes, or none.
std::array<double, 3> checked_spacing(std::string_view operation,
                                      const std::vector<double>& spacing, const Extent& extent);

/// As one band. Takes any type but f16.
Raster raster_of_values(std::string_view operation, std::string_view name, const Array& values,
                        const std::vector<double>& spacing = {});

/// Depth, height and width, in the order of a spacing.
constexpr std::array<std::int64_t, 3> sides_of(const Extent& extent) {
    return {extent.depth, extent.height, extent.width};
}

/// Calls action(T{}), with the C++ type of any array but one of f16.
template <class Action>
decltype(auto) with_value_type(DType dtype, Action&& action) {
    switch (dtype) {
        case DType::u8:
            return action(std::uint8_t{});
        case DType::u16:
            return action(std::uint16_t{});
        case DType::u32:
            return action(std::uint32_t{});
        case DType::i8:
            return action(std::int8_t{});
        case DType::i16:
            return action(std::int16_t{});
        case DType::i32:
            return action(std::int32_t{});
        default:
            return action(float{});
    }
}

}  // namespace windrow::detail
