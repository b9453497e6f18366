#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>
#include <windrow/image.hpp>

namespace windrow::test {

/// FNV-1a (Fowler, Noll and Vo) of all the bytes that it is given.
class Digest {
public:
    Digest& operator<<(std::span<const std::byte> bytes) {
        for (const std::byte byte : bytes) {
            value_ = (value_ ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001b3;
        }
        return *this;
    }
    template <class T>
    Digest& operator<<(const std::vector<T>& values) {
        return *this << std::as_bytes(std::span(values));
    }
    Digest& operator<<(const std::string& text) { return *this << std::as_bytes(std::span(text)); }
    Digest& operator<<(const Array& array) {
        std::vector<std::byte> bytes(array.size() * size_of(array.dtype()));
        array.read_bytes(bytes);
        return *this << array.shape() << bytes;
    }
    Digest& operator<<(const Image& image) { return *this << to_array(image); }

    [[nodiscard]] std::uint64_t value() const { return value_; }

private:
    std::uint64_t value_ = 0xcbf29ce484222325;
};

}  // namespace windrow::test
