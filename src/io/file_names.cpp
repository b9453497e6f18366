#include "io/file_names.hpp"

#include "core/utf8.hpp"

namespace windrow::detail {
namespace {

constexpr std::string_view mark = "\xef\xbf\xbd";  // U+FFFD
constexpr std::string_view digits = "0123456789ABCDEF";

bool looks_escaped(std::string_view text) {
    return text.starts_with(mark) && text.size() >= mark.size() + 2 &&
           digits.substr(8).find(text[mark.size()]) != std::string_view::npos &&
           digits.find(text[mark.size() + 1]) != std::string_view::npos;
}

}  // namespace

std::string as_utf8(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const auto lead = static_cast<unsigned char>(text.front());
        const std::size_t length = lead < 0x80 ? 1 : utf8_length(text);
        if (length > 0 && !looks_escaped(text)) {
            result += text.substr(0, length);
            text.remove_prefix(length);
        } else {
            result.append(mark).append({digits[lead / 16], digits[lead % 16]});
            text.remove_prefix(1);
        }
    }
    return result;
}

}  // namespace windrow::detail
