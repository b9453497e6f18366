#include "io/image_headers.hpp"

#include <algorithm>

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
            // These two have a version and flags before the boxes in them.
            offset += head_bytes + (*type == "meta" || *type == "iref" ? 4 : 0);
            ++type;
        } else {
            offset += length;
        }
    }
    return file.read(offset, std::clamp<std::int64_t>(end - offset, 0, count));
}

std::string heif_properties(const InputFile& file) {
    constexpr std::int64_t most_bytes = 1 << 20;
    return nested_box(file, {"meta", "iprp", "ipco"}, most_bytes);
}

ColourCodes colour_codes(const InputFile& file, FileKind kind) {
    if (kind == FileKind::png) {
        const std::string chunk = png_chunk(file, "cICP", 2);
        return chunk.empty() ? ColourCodes{}
                             : ColourCodes{big_endian(chunk, 0, 1), big_endian(chunk, 1, 1)};
    }
    // Writers put the main picture's properties before those of its thumbnails and maps.
    const std::string properties = kind == FileKind::heif ? heif_properties(file) : "";
    const std::size_t box = properties.find("colrnclx");
    return box == std::string::npos ? ColourCodes{}
                                    : ColourCodes{big_endian(properties, box + 8, 2),
                                                  big_endian(properties, box + 10, 2)};
}

void check_heif(const InputFile& file, std::int64_t max_pixels) {
    const std::string properties = heif_properties(file);
    using namespace std::string_view_literals;
    constexpr std::string_view size_box = "\0\0\0\x14ispe\0\0\0\0"sv;
    for (std::size_t at = 0; (at = properties.find(size_box, at)) != std::string::npos;) {
        at += size_box.size();
        file.check_pixels(big_endian(properties, at, 4), big_endian(properties, at + 4, 4),
                          max_pixels);
    }
}

void check_jpeg2000(const InputFile& file) {
    if (!nested_box(file, {"jp2h", "pclr"}, 1).empty()) {
        file.fail(ErrorCode::unsupported, "a JPEG 2000 with a palette is not supported");
    }
    // The stream starts with the picture's size, and then each channel's depth and two steps.
    constexpr std::size_t channels_at = 42;
    constexpr std::int64_t bytes = channels_at + 12;
    const std::string start = file.read(0, bytes);
    const std::string head =
        start.starts_with("\xff\x4f") ? start : nested_box(file, {"jp2c"}, bytes);
    const std::size_t channels = std::min(big_endian(head, channels_at - 2, 2), 4U);
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const std::uint32_t side =
            big_endian(head, 8 + (4 * axis), 4) - big_endian(head, 16 + (4 * axis), 4);
        const auto step_of = [&](std::size_t channel) {
            return std::max(1U, big_endian(head, channels_at + (3 * channel) + 1 + axis, 1));
        };
        for (std::size_t channel = 1; channel < channels; ++channel) {
            if (step_of(0) == 1 && side % step_of(channel) != 0) {
                file.fail(ErrorCode::unsupported, "a JPEG 2000 with subsampled colour must have a ",
                          axis == 0 ? "width" : "height", " that is a multiple of ",
                          step_of(channel), ", got ", side);
            }
        }
    }
}

void check_gif(const InputFile& file, std::int64_t max_pixels) {
    // Some writers leave the canvas at 0 by 0.
    const std::string canvas = file.read(6, 4);
    file.check_pixels(std::max(1U, little_endian(canvas, 0, 2)),
                      std::max(1U, little_endian(canvas, 2, 2)), max_pixels);
}

void require_whole_gif(const InputFile& file) {
    const std::string gif = file.read(0, file.size());
    const auto palette_bytes = [&gif](std::size_t flags_at) {
        const std::uint32_t flags = little_endian(gif, flags_at, 1);
        return (flags & 0x80) != 0 ? 6U << (flags & 7) : 0;
    };
    // A frame or an extension is a header, and then pieces that each start with their length.
    std::size_t at = 13 + palette_bytes(10);
    while (at < gif.size() && (gif[at] == ',' || gif[at] == '!')) {
        at += gif[at] == ',' ? 11 + palette_bytes(at + 9) : 2;
        while (at < gif.size() && gif[at] != 0) {
            at += 1 + little_endian(gif, at, 1);
        }
        if (++at > gif.size()) {
            file.fail(ErrorCode::io, "damaged GIF: the file is cut short");
        }
    }
}

}  // namespace windrow::detail
