#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// A PNG file is a signature and then chunks: each a length, a type, data and a checksum.
namespace windrow::detail {

inline constexpr std::string_view png_signature = "\x89PNG\r\n\x1a\n";

std::string big_endian_bytes(std::uint64_t value, int count = 4);

/// Of a chunk's type and data.
std::uint32_t chunk_checksum(std::string_view type, std::string_view data);

void append_chunk(std::string& png, std::string_view type, std::string_view data);

}  // namespace windrow::detail
