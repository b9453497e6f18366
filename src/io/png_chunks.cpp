#include "io/png_chunks.hpp"

#include <isa-l/crc.h>

namespace windrow::detail {

std::string big_endian_bytes(std::uint64_t value, int count) {
    std::string bytes;
    for (int i = count - 1; i >= 0; --i) {
        bytes += static_cast<char>(value >> (8 * i));
    }
    return bytes;
}

std::uint32_t chunk_checksum(std::string_view type, std::string_view data) {
    std::uint32_t sum = 0;
    for (const std::string_view part : {type, data}) {
        sum =
            crc32_gzip_refl(sum, reinterpret_cast<const unsigned char*>(part.data()), part.size());
    }
    return sum;
}

void append_chunk(std::string& png, std::string_view type, std::string_view data) {
    constexpr std::size_t frame_bytes = 12;
    png.reserve(png.size() + data.size() + frame_bytes);
    png.append(big_endian_bytes(data.size())).append(type).append(data);
    png.append(big_endian_bytes(chunk_checksum(type, data)));
}

}  // namespace windrow::detail
