#pragma once

#include <charconv>
#include <cmath>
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

/// Numbers with commas between them.
inline std::vector<double> parse_numbers(std::string_view flag, std::string_view text) {
    std::vector<double> values;
    for (std::size_t comma = 0; comma != std::string_view::npos; text.remove_prefix(comma + 1)) {
        comma = text.find(',');
        values.push_back(parse_number<double>(flag, text.substr(0, comma)));
    }
    return values;
}

}  // namespace windrow::cli
