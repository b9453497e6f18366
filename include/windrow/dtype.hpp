#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

namespace windrow {

/// The type of an array's elements or an image's samples. Later releases may add types.
enum class DType { u8, u16, u32, i32, f16, f32, i8, i16 };

/// The length of each dimension, outermost first.
using Shape = std::vector<std::int64_t>;

/// The bits of an IEEE half-precision number.
struct Half {
    std::uint16_t bits;
};

constexpr std::int64_t size_of(DType dtype) {
    if (dtype == DType::u8 || dtype == DType::i8) {
        return 1;
    }
    return dtype == DType::u16 || dtype == DType::i16 || dtype == DType::f16 ? 2 : 4;
}

/// "u8", "f32" and so on.
std::string_view name_of(DType dtype);

namespace detail {
template <class T>
struct DTypeOf {};
template <>
struct DTypeOf<std::uint8_t> : std::integral_constant<DType, DType::u8> {};
template <>
struct DTypeOf<std::uint16_t> : std::integral_constant<DType, DType::u16> {};
template <>
struct DTypeOf<std::uint32_t> : std::integral_constant<DType, DType::u32> {};
template <>
struct DTypeOf<std::int32_t> : std::integral_constant<DType, DType::i32> {};
template <>
struct DTypeOf<Half> : std::integral_constant<DType, DType::f16> {};
template <>
struct DTypeOf<float> : std::integral_constant<DType, DType::f32> {};
template <>
struct DTypeOf<std::int8_t> : std::integral_constant<DType, DType::i8> {};
template <>
struct DTypeOf<std::int16_t> : std::integral_constant<DType, DType::i16> {};

/// Throws unless host memory of type `given` may stand for elements of type `held`.
void check_host_type(DType held, DType given);
}  // namespace detail

/// A C++ type that an array can hold.
template <class T>
concept Element = requires { detail::DTypeOf<std::remove_cv_t<T>>::value; };

template <Element T>
inline constexpr DType dtype_of = detail::DTypeOf<std::remove_cv_t<T>>::value;

}  // namespace windrow
