#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <windrow/array.hpp>

// Deflate by ISA-L, which is several times as fast as zlib's fastest level.
namespace windrow::detail {

inline constexpr int widest_window_bits = 15;

/// Memory for one thread to compress with, from the pool of a CPU device.
class Deflater {
public:
    /// `most_bytes` is for one call, and under 2 GiB.
    Deflater(const Device& cpu, std::int64_t most_bytes);

    /// Blocks that refer to nothing before them and end on a byte, so that they can be joined to
    /// others. Matches reach back 2^window_bits bytes. The result lasts until the next call.
    std::string_view compress(std::span<const std::byte> bytes, int window_bits, bool ends_stream);

private:
    Array scratch_;
    Array output_;
};

/// A zlib stream is this, the blocks, and the Adler-32 of the data, high byte first.
inline constexpr std::string_view zlib_header = "\x78\x01";

class Adler32 {
public:
    Adler32() = default;
    explicit Adler32(std::span<const std::byte> bytes);

    void append(const Adler32& later);
    [[nodiscard]] std::uint32_t value() const { return value_; }

private:
    std::uint32_t value_ = 1;
    std::int64_t bytes_ = 0;
};

/// A whole zlib stream.
std::string zlib_compress(const Device& cpu, std::span<const std::byte> bytes,
                          int window_bits = widest_window_bits);

}  // namespace windrow::detail
