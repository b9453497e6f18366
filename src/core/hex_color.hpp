#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace windrow::detail {

/// Red, green, blue and alpha, from hexadecimal as in CSS, with or without the "#".
inline std::optional<std::array<std::uint8_t, 4>> color_from_hex(std::string_view text) {
    const std::string_view digits = text.substr(text.starts_with('#') ? 1 : 0);
    const std::size_t each = digits.size() > 4 ? 2 : 1;
    std::array<std::uint8_t, 4> levels{0, 0, 0, 255};
    bool valid = digits.size() == 3 * each || digits.size() == 4 * each;
    for (std::size_t i = 0; valid && i * each < digits.size(); ++i) {
        const char* const first = digits.data() + (i * each);
        valid = std::from_chars(first, first + each, levels[i], 16).ptr == first + each;
        levels[i] *= each == 1 ? 0x11 : 1;
    }
    return valid ? std::optional(levels) : std::nullopt;
}

}  // namespace windrow::detail
