#include "io/tiff/xml.hpp"

#include <expat.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>

namespace windrow::detail {
namespace {

struct Parse {
    std::vector<XmlElement> elements;
    std::vector<std::size_t> open;
};

void start_element(void* state, const char* name, const char** attributes) {
    auto& [elements, open] = *static_cast<Parse*>(state);
    open.push_back(elements.size());
    XmlElement& element = elements.emplace_back();
    const std::string_view whole = name;
    element.name = whole.substr(whole.find(':') + 1);
    for (; *attributes != nullptr; attributes += 2) {
        element.attributes[attributes[0]] = attributes[1];
    }
}

void end_element(void* state, const char* /*name*/) { static_cast<Parse*>(state)->open.pop_back(); }

void add_text(void* state, const char* text, int length) {
    auto& [elements, open] = *static_cast<Parse*>(state);
    elements[open.back()].text.append(text, length);
}

}  // namespace

std::string XmlElement::operator[](std::string_view attribute) const {
    const auto found = attributes.find(attribute);
    return found == attributes.end() ? "" : found->second;
}

std::vector<XmlElement> xml_elements(const std::string& document) {
    const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
        XML_ParserCreate(nullptr), XML_ParserFree);
    Parse parse;
    XML_SetUserData(parser.get(), &parse);
    XML_SetElementHandler(parser.get(), start_element, end_element);
    XML_SetCharacterDataHandler(parser.get(), add_text);
    const auto length = static_cast<int>(std::min<std::size_t>(document.size(), INT32_MAX));
    if (XML_Parse(parser.get(), document.data(), length, 1) != XML_STATUS_OK) {
        return {};
    }
    return std::move(parse.elements);
}

std::string xml_escaped(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        switch (c) {
            case '&':
                escaped += "&amp;";
                break;
            case '<':
                escaped += "&lt;";
                break;
            case '>':
                escaped += "&gt;";
                break;
            case '"':
                escaped += "&quot;";
                break;
            default:
                escaped += c;
        }
    }
    return escaped;
}

std::optional<double> number_in(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" +")));
    double value = 0;
    const bool read =
        std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
    return read ? std::optional(value) : std::nullopt;
}

std::string exact_text(double value) {
    std::array<char, 32> digits{};
    char* const end = digits.data() + digits.size();
    // GDAL and tifffile read the nodata of integers as an integer.
    const bool whole = value == std::floor(value) && std::abs(value) < 1e20;
    return {digits.data(),
            whole ? std::to_chars(digits.data(), end, value, std::chars_format::fixed).ptr
                  : std::to_chars(digits.data(), end, value).ptr};
}

}  // namespace windrow::detail
