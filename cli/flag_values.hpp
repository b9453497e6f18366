#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/fail.hpp"

// The values of flags. CLI11's own conversions read "010" as 8, and let "nan" through.
namespace windrow::cli {

/// A whole or finite number in decimal, and nothing else.
template <class T>
T parse_number(std::string_view flag, std::string_view text) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    detail::require(error != std::errc::result_out_of_range, flag, " is out of range, got ", text);
    const bool whole_text = error == std::errc() && end == text.data() + text.size();
    detail::require(whole_text && std::isfinite(value), flag, " must be ",
                    std::is_integral_v<T> ? "a whole number" : "a number", ", got '", text, "'");
    return value;
}

/// The parts between commas, empty ones too.
inline std::vector<std::string_view> split_list(std::string_view text) {
    std::vector<std::string_view> parts;
    for (std::size_t comma = 0; comma != std::string_view::npos; text.remove_prefix(comma + 1)) {
        comma = text.find(',');
        parts.push_back(text.substr(0, comma));
    }
    return parts;
}

inline std::vector<double> parse_numbers(std::string_view flag, std::string_view text) {
    std::vector<double> values;
    for (const std::string_view part : split_list(text)) {
        values.push_back(parse_number<double>(flag, part));
    }
    return values;
}

/// Red, green, blue and alpha, in hexadecimal as in CSS, with or without the "#".
inline std::array<std::uint8_t, 4> parse_color(std::string_view flag, std::string_view text) {
    const std::string_view digits = text.substr(text.starts_with('#') ? 1 : 0);
    const std::size_t each = digits.size() > 4 ? 2 : 1;
    std::array<std::uint8_t, 4> levels{0, 0, 0, 255};
    bool valid = digits.size() == 3 * each || digits.size() == 4 * each;
    for (std::size_t i = 0; valid && i * each < digits.size(); ++i) {
        const char* const first = digits.data() + (i * each);
        valid = std::from_chars(first, first + each, levels[i], 16).ptr == first + each;
        levels[i] *= each == 1 ? 0x11 : 1;
    }
    detail::require(valid, flag, " must be in hexadecimal, such as ff8800, got '", text, "'");
    return levels;
}

}  // namespace windrow::cli
