#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

namespace windrow::detail {

/// The bytes of the first character of `text`, or 0 if that is not UTF-8 or is a zero byte.
constexpr std::size_t utf8_length(std::string_view text) {
    constexpr std::array<std::uint32_t, 5> least_code_point{0, 1, 0x80, 0x800, 0x10000};
    const auto lead = static_cast<std::uint8_t>(text.front());
    const int ones = std::countl_one(lead);
    const std::size_t length = std::max(ones, 1);
    bool valid = ones != 1 && ones <= 4 && length <= text.size();
    std::uint32_t code = lead & (0x7FU >> ones);
    for (std::size_t i = 1; valid && i < length; ++i) {
        valid = (text[i] & 0xC0) == 0x80;
        code = (code << 6) | (text[i] & 0x3F);
    }
    valid = valid && code >= least_code_point[length] && code <= 0x10FFFF &&
            (code < 0xD800 || code > 0xDFFF);
    return valid ? length : 0;
}

}  // namespace windrow::detail
