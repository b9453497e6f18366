#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <source_location>
#include <string_view>
#include <utility>

// The names of an enum's members, as its declaration spells them. C++20 cannot list them, but a
// compiler names a template's argument in the name of the function: the idea of magic_enum.
namespace windrow::python {

/// Members are looked for among the numbers below this.
inline constexpr std::size_t max_enum_members = 32;

/// The name after the last "::". A number that is no member shows as a cast, and gives "".
template <auto member>
consteval auto member_name() {
    const std::string_view function = std::source_location::current().function_name();
    const std::string_view rest = function.substr(function.rfind("::") + 2);
    const std::size_t end = rest.find_first_of("])>");
    return rest[end] == ')' ? std::string_view() : rest.substr(0, end);
}

template <class Enum>
inline constexpr auto member_names = []<std::size_t... numbers>(std::index_sequence<numbers...>) {
    return std::array{member_name<static_cast<Enum>(numbers)>()...};
}(std::make_index_sequence<max_enum_members>());

template <class Enum>
std::optional<Enum> member_called(std::string_view name) {
    for (std::size_t number = 0; number < max_enum_members && !name.empty(); ++number) {
        if (member_names<Enum>[number] == name) {
            return static_cast<Enum>(number);
        }
    }
    return std::nullopt;
}

}  // namespace windrow::python
