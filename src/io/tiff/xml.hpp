#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The text that programs keep in TIFF tags: XML, and numbers.
namespace windrow::detail {

struct XmlElement {
    std::string name;  ///< Without the prefix of its namespace.
    std::map<std::string, std::string, std::less<>> attributes;
    std::string text;

    /// Empty if there is no such attribute.
    [[nodiscard]] std::string operator[](std::string_view attribute) const;
};

/// In the order in which they start. None unless the document is well formed. Nothing outside it is
/// ever read.
std::vector<XmlElement> xml_elements(const std::string& document);

/// For an attribute's value, or an element's text.
std::string xml_escaped(std::string_view text);

/// The number that the text starts with, which may be "nan" or "inf".
std::optional<double> number_in(std::string_view text);

/// The fewest digits that give the same number back.
std::string exact_text(double value);

}  // namespace windrow::detail
