#include "io/npy_header.hpp"

#include <bit>
#include <charconv>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"

namespace windrow::detail {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::int64_t data_alignment = 64;

void skip(std::string_view& text, std::string_view characters) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(characters)));
}

/// The rest of the dictionary from the value of `key`, or nothing.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
    const std::size_t at = dictionary.find(key);
    std::string_view rest = at == std::string_view::npos ? "" : dictionary.substr(at + key.size());
    skip(rest, "'\": ");
    return rest;
}

std::optional<Shape> parse_shape(std::string_view text) {
    if (!text.starts_with('(')) {
        return std::nullopt;
    }
    text.remove_prefix(1);
    Shape shape;
    for (skip(text, " "); !text.starts_with(')'); skip(text, ", ")) {
        std::int64_t length = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), length);
        if (error != std::errc() || length < 0) {
            return std::nullopt;
        }
        shape.push_back(length);
        text.remove_prefix(end - text.data());
    }
    return shape;
}

}  // namespace

std::string npy_header(DType dtype, const Shape& shape) {
    return npy_header(name_of(dtype)[0], size_of(dtype), shape);
}

std::string npy_header(char kind, std::int64_t element_bytes, const Shape& shape) {
    std::string lengths;
    for (const std::int64_t length : shape) {
        lengths += concat(length, ",");
    }
    std::string dictionary =
        concat("{'descr': '", std::endian::native == std::endian::little ? '<' : '>', kind,
               element_bytes, "', 'fortran_order': False, 'shape': (", lengths, ")}");
    constexpr std::int64_t preamble = magic.size() + 4;  // With the version and the length.
    const std::int64_t length =
        round_up(preamble + std::ssize(dictionary) + 1, data_alignment) - preamble;
    dictionary.resize(length - 1, ' ');
    return concat(magic, '\1', '\0', static_cast<char>(length % 256),
                  static_cast<char>(length / 256), dictionary, '\n');
}

std::optional<NpyHeader> parse_npy_header(std::string_view start) {
    if (!start.starts_with(magic) || start.size() < magic.size() + 6) {
        return std::nullopt;
    }
    const std::size_t length_at = magic.size() + 2;
    const std::size_t length_bytes = start[magic.size()] == 1 ? 2 : 4;
    std::size_t length = 0;
    for (std::size_t i = 0; i < length_bytes; ++i) {
        length |= std::size_t{static_cast<unsigned char>(start[length_at + i])} << (8 * i);
    }
    const std::string_view dictionary = start.substr(length_at + length_bytes, length);

    // A type is its byte order, its kind and its size, as in '<u4'.
    const std::string_view type = value_of(dictionary, "descr");
    const auto is_one_of = [type](std::size_t index, std::string_view characters) {
        return index < type.size() && characters.find(type[index]) != std::string_view::npos;
    };
    std::optional<Shape> shape = parse_shape(value_of(dictionary, "shape"));
    if (dictionary.size() != length || !shape || !is_one_of(0, "<>|") || !is_one_of(1, "buif") ||
        !is_one_of(2, "1248") || !is_one_of(3, "'\"")) {
        return std::nullopt;
    }
    return NpyHeader{.big_endian = type[0] == '>',
                     .kind = type[1],
                     .element_bytes = type[2] - '0',
                     .fortran_order = value_of(dictionary, "fortran_order").starts_with("True"),
                     .shape = std::move(*shape),
                     .data_offset = static_cast<std::int64_t>(length_at + length_bytes + length)};
}

}  // namespace windrow::detail
