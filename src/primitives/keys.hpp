#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace windrow::detail {

/// A key whose unsigned order is the value's. Both zeros have one key, and NaNs have the greatest.
template <class T>
constexpr std::uint32_t ordered_key(T value) {
    constexpr std::uint32_t sign = 0x80000000;
    if constexpr (std::is_same_v<T, float>) {
        constexpr std::uint32_t infinity = 0x7f800000;
        const auto bits = std::bit_cast<std::uint32_t>(value);
        const std::uint32_t magnitude = bits & ~sign;
        const std::uint32_t negate = 0 - (bits >> 31);  // A branch on the sign would mispredict.
        return magnitude > infinity ? ~std::uint32_t{0} : sign + ((magnitude ^ negate) - negate);
    } else if constexpr (std::is_signed_v<T>) {
        return static_cast<std::make_unsigned_t<T>>(value ^ std::numeric_limits<T>::min());
    } else {
        return value;
    }
}

/// A value that has this key.
template <class T>
constexpr T value_of_key(std::uint32_t key) {
    constexpr std::uint32_t sign = 0x80000000;
    if constexpr (std::is_same_v<T, float>) {
        constexpr std::uint32_t quiet_nan = 0x7fc00000;
        const std::uint32_t bits = key < sign ? sign | (sign - key) : key - sign;
        return std::bit_cast<float>(key == ~std::uint32_t{0} ? quiet_nan : bits);
    } else {
        return static_cast<T>(key ^ static_cast<std::uint32_t>(std::numeric_limits<T>::min()));
    }
}

}  // namespace windrow::detail
