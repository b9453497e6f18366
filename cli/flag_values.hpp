#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/fail.hpp"
#include "core/hex_color.hpp"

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

inline std::array<std::uint8_t, 4> parse_color(std::string_view flag, std::string_view text) {
    const std::optional levels = detail::color_from_hex(text);
    if (!levels) {
        detail::fail(ErrorCode::invalid_argument, flag,
                     " must be in hexadecimal, such as ff8800, got '", text, "'");
    }
    return *levels;
}

}  // namespace windrow::cli
