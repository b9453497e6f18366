#pragma once

#include <emscripten/val.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <type_traits>

// Plain JavaScript values, from C++.
namespace windrow::web {

using emscripten::val;

/// Converts implicitly, so that objects and lists can be written as literals.
struct Js {
    Js(val given) : value(std::move(given)) {}
    Js(bool flag) : value(flag) {}
    Js(const char* text) : value(val::u8string(text)) {}
    Js(const std::string& text) : value(text) {}
    /// Never a BigInt.
    template <class T>
        requires std::is_arithmetic_v<T>
    Js(T number) : value(static_cast<double>(number)) {}

    val value;
};

inline val object(std::initializer_list<std::pair<const char*, Js>> members) {
    val made = val::object();
    for (const auto& [name, member] : members) {
        made.set(name, member.value);
    }
    return made;
}

template <class Range, class Convert = std::identity>
val list(const Range& items, const Convert& convert = {}) {
    val made = val::array();
    for (const auto& item : items) {
        made.call<void>("push", Js(convert(item)).value);
    }
    return made;
}

/// A Uint8Array over the module's own memory, which is valid until that next grows.
inline val view_of(const void* data, std::size_t size) {
    return val(emscripten::typed_memory_view(size, static_cast<const std::uint8_t*>(data)));
}

inline val to_array_buffer(const void* data, std::size_t size) {
    return view_of(data, size).call<val>("slice")["buffer"];
}

inline std::size_t byte_length(const val& buffer) { return buffer["byteLength"].as<std::size_t>(); }

inline void copy_array_buffer(const val& buffer, std::byte* destination) {
    const val source = val::global("Uint8Array").new_(buffer);
    view_of(destination, byte_length(buffer)).call<void>("set", source);
}

}  // namespace windrow::web
