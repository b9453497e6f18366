#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>
#include <windrow/array.hpp>

// Checks and conversions that the primitives share.
namespace windrow::detail {

/// A CPU result this large would not stay in cache, so it is written past it, which saves a read.
inline constexpr std::int64_t stream_from_bytes = 32 << 20;

/// Throws unless there is an array, of one of `types`, whose elements 32 bits can count.
void require_input(std::string_view operation, std::string_view name, const Array& array,
                   std::initializer_list<DType> types = {DType::u8, DType::u16, DType::u32,
                                                         DType::i32, DType::f16, DType::f32,
                                                         DType::i8, DType::i16});

/// Prepares arrays that must be as long as each other, so that their capacity shapes can be
/// compared, and so that the first has a count on the device if any has. Waits only if the
/// capacities differ. Throws if the arrays are on different devices.
void share_count(std::string_view operation, const std::vector<Array*>& arrays);

/// A new array with the shape of `model`, and with its count if that is on the device.
Array empty_like(const Array& model, DType dtype);

/// The input of scan() or reduce(), checked, as u32, i32 or f32.
Array summands(std::string_view operation, const Array& values);

}  // namespace windrow::detail
