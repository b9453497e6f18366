#include "io/image_headers.hpp"

#include <png.h>

#include <algorithm>
#include <cstdlib>

namespace windrow::detail {
namespace {

/// Bytes past the end count as 0.
std::uint32_t little_endian(std::string_view bytes, std::size_t offset, std::size_t count) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < count && offset + i < bytes.size(); ++i) {
        value |= std::uint32_t{static_cast<unsigned char>(bytes[offset + i])} << (8 * i);
    }
    return value;
}

}  // namespace

void check_bmp(const InputFile& file, std::int64_t max_pixels) {
    const std::string header = file.read(0, 70);
    const auto number = [&header](std::size_t offset, std::size_t count) {
        return little_endian(header, offset, count);
    };
    const bool os2 = number(14, 4) == 12;
    const std::int64_t width = os2 ? number(18, 2) : number(18, 4);
    // The height is negative when the top row comes first.
    const std::int64_t height =
        os2 ? number(20, 2) : std::abs(std::int64_t{static_cast<std::int32_t>(number(22, 4))});
    file.check_pixels(width, height, max_pixels);

    const std::uint32_t bits = number(os2 ? 24 : 28, 2);
    if (bits == 16) {
        file.fail(ErrorCode::unsupported, "a BMP with 16 bits a pixel is not supported");
    }
    enum : std::uint32_t { plain, rle8, rle4, bit_fields };
    const std::uint32_t compression = os2 ? plain : number(30, 4);
    if (compression > bit_fields) {
        file.fail(ErrorCode::unsupported, "a BMP with compression method ", compression,
                  " is not supported");
    }
    const auto is_byte = [](std::uint32_t mask) {
        return mask == 0xff || mask == 0xff00 || mask == 0xff0000 || mask == 0xff000000;
    };
    if (compression == bit_fields &&
        !(is_byte(number(54, 4)) && is_byte(number(58, 4)) && is_byte(number(62, 4)))) {
        file.fail(ErrorCode::unsupported, "a BMP whose channels are not bytes is not supported");
    }
    // ImageMagick fills in what is missing from run-length data.
    if ((compression == rle8 || compression == rle4) &&
        file.size() < std::int64_t{number(10, 4)} + number(34, 4)) {
        file.fail(ErrorCode::io, "damaged BMP: the file is cut short");
    }
}

void check_gif(const InputFile& file, std::int64_t max_pixels) {
    // Some writers leave the canvas at 0 by 0.
    const std::string canvas = file.read(6, 4);
    file.check_pixels(std::max(1U, little_endian(canvas, 0, 2)),
                      std::max(1U, little_endian(canvas, 2, 2)), max_pixels);
}

std::int64_t count_png_frames(const InputFile& file) {
    // A chunk is its length, its type, its data and a checksum. Animation is declared before
    // pixels.
    constexpr std::int64_t signature_bytes = 8;
    constexpr std::size_t chunk_overhead = 12;
    for (std::int64_t offset = signature_bytes;;) {
        const std::string chunk = file.read(offset, chunk_overhead);
        if (chunk.size() < chunk_overhead || chunk.substr(4, 4) == "IDAT") {
            return 1;
        }
        const auto word = [&chunk](std::size_t at) {
            return png_get_uint_32(reinterpret_cast<png_const_bytep>(&chunk[at]));
        };
        if (chunk.substr(4, 4) == "acTL") {
            return std::max<std::int64_t>(1, word(8));
        }
        offset += std::int64_t{word(0)} + std::int64_t{chunk_overhead};
    }
}

}  // namespace windrow::detail
