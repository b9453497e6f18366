#include "io/image_headers.hpp"

#include <algorithm>
#include <cstdlib>

namespace windrow::detail {

std::uint32_t little_endian(std::string_view bytes, std::size_t offset, std::size_t count) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < count && offset + i < bytes.size(); ++i) {
        value |= std::uint32_t{static_cast<unsigned char>(bytes[offset + i])} << (8 * i);
    }
    return value;
}

std::uint32_t big_endian(std::string_view bytes, std::size_t offset, std::size_t count) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < count; ++i) {
        value = (value << 8) | little_endian(bytes, offset + i, 1);
    }
    return value;
}

std::string png_chunk(const InputFile& file, std::string_view type, std::int64_t count) {
    // A chunk is its length, its type, its data and a checksum.
    constexpr std::int64_t signature_bytes = 8;
    constexpr std::int64_t head_bytes = 8;
    constexpr std::int64_t checksum_bytes = 4;
    for (std::int64_t offset = signature_bytes;;) {
        const std::string head = file.read(offset, head_bytes);
        if (std::ssize(head) < head_bytes || head.ends_with("IDAT")) {
            return {};
        }
        const std::int64_t length = big_endian(head, 0, 4);
        if (head.ends_with(type)) {
            return file.read(offset + head_bytes, std::min(length, count));
        }
        offset += head_bytes + length + checksum_bytes;
    }
}

std::string nested_box(const InputFile& file, std::initializer_list<std::string_view> types,
                       std::int64_t count) {
    // A box is its whole length, its type and its data.
    constexpr std::int64_t head_bytes = 8;
    std::int64_t offset = 0;
    std::int64_t end = file.size();
    for (const auto* type = types.begin(); type != types.end();) {
        const std::string head = file.read(offset, head_bytes);
        const std::int64_t length = big_endian(head, 0, 4);
        if (length < head_bytes || offset + length > end) {
            return {};
        }
        if (head.ends_with(*type)) {
            end = offset + length;
            offset += head_bytes;
            ++type;
        } else {
            offset += length;
        }
    }
    return file.read(offset, std::min(end - offset, count));
}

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
    return std::max(1U, big_endian(png_chunk(file, "acTL", 4), 0, 4));
}

}  // namespace windrow::detail
