#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "network/network.hpp"

// Writes ONNX models, by the field numbers of onnx.proto.
namespace windrow::test::onnx {

using Integers = std::vector<std::int64_t>;

inline std::string varint(std::uint64_t number) {
    const auto low = static_cast<char>(number & 127);
    return number < 128 ? std::string(1, low) : static_cast<char>(low | 128) + varint(number >> 7);
}

inline std::string field(std::uint64_t number, std::int64_t value) {
    return varint(number << 3) + varint(value);
}

inline std::string field(std::uint64_t number, const std::string& bytes) {
    return varint((number << 3) | 2) + varint(bytes.size()) + bytes;
}

template <class T>
std::string fields(std::uint64_t number, const std::vector<T>& values) {
    std::string all;
    for (const T& value : values) {
        all += field(number, value);
    }
    return all;
}

/// Of float or std::int64_t.
template <class T>
std::string raw(const std::vector<T>& elements) {
    return {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)};
}

/// An initializer of floats, whose elements are in the fields of `data`.
inline std::string weights(const std::string& name, const Shape& shape, const std::string& data) {
    return field(5, fields(1, shape) + field(2, 1) + field(8, name) + data);
}

inline std::string floats(const std::string& name, const Shape& shape,
                          const std::vector<float>& elements) {
    return weights(name, shape, field(9, raw(elements)));
}

inline std::string integers(const std::string& name, const Integers& elements) {
    return field(
        5, field(1, std::ssize(elements)) + field(2, 7) + field(8, name) + field(9, raw(elements)));
}

inline std::string attribute(const std::string& name, const Integers& values) {
    return field(5, field(1, name) + fields(8, values));
}

inline std::string text(const std::string& name, const std::string& value) {
    return field(5, field(1, name) + field(4, value));
}

inline std::string node(const std::string& type, const std::vector<std::string>& inputs,
                        const std::string& output, const std::string& attributes = {}) {
    return field(1, fields(1, inputs) + field(2, output) + field(4, type) + attributes);
}

/// Of nodes and initializers, from "x" to "y".
inline std::string model(const std::string& graph, std::int64_t opset = 17) {
    const std::string of_floats = field(2, field(1, field(1, 1)));
    return field(7, graph + field(11, field(1, "x") + of_floats) +
                        field(12, field(1, "y") + of_floats)) +
           field(8, field(2, opset));
}

inline detail::network::Network parsed(const std::string& bytes) {
    return detail::network::Network::parse(std::as_bytes(std::span(bytes)), "test.onnx");
}

}  // namespace windrow::test::onnx
