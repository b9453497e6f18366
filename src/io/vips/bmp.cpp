#include "io/vips/bmp.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/interrupt.hpp"
#include "io/image_headers.hpp"
#include "io/vips/images.hpp"
#include "io/vips/session.hpp"

namespace windrow::detail {
namespace {

using vips::VImage;

enum Compression : std::uint32_t { plain, rle8, rle4, bit_fields, alpha_bit_fields = 6 };

struct BmpHeader {
    std::int64_t width = 0;
    std::int64_t height = 0;
    bool top_down = false;
    std::uint32_t bits = 0;
    std::uint32_t compression = plain;
    std::int64_t data_offset = 0;
    std::int64_t data_bytes = 0;
    std::vector<std::uint32_t> masks;  ///< Of red, green, blue and any alpha, if it has fields.
    std::string profile;

    [[nodiscard]] bool has_alpha() const { return masks.size() > 3; }
};

BmpHeader read_header(const InputFile& file) {
    constexpr std::int64_t file_header_bytes = 14;
    const std::string bytes = file.read(0, file_header_bytes + 124);
    const auto number = [&bytes](std::size_t offset, std::size_t count = 4) {
        return little_endian(bytes, offset, count);
    };
    const std::uint32_t version = number(14);  // The header's size.
    const bool os2 = version == 12;
    const std::int64_t height = os2 ? number(20, 2) : number(22);
    BmpHeader header;
    header.width = os2 ? number(18, 2) : number(18);
    header.top_down = height > INT32_MAX;
    header.height = std::abs(std::int64_t{static_cast<std::int32_t>(height)});
    header.bits = number(os2 ? 24 : 28, 2);
    header.compression = os2 ? plain : number(30);
    header.data_offset = number(10);
    header.data_bytes = number(34);
    if (header.compression == bit_fields || header.compression == alpha_bit_fields) {
        header.masks = {number(54), number(58), number(62)};
        if ((version >= 56 || header.compression == alpha_bit_fields) && number(66) != 0) {
            header.masks.push_back(number(66));
        }
    } else if (header.bits == 16 && header.compression == plain) {
        header.masks = {0x7c00, 0x03e0, 0x001f};
    }
    if (version >= 124 && bytes.size() > 74 && bytes.substr(70, 4) == "DEBM") {
        header.profile = file.read(file_header_bytes + number(126), number(130));
    }
    return header;
}

/// The greatest value of a field.
std::uint32_t white_of_field(std::uint32_t mask) {
    return mask == 0 ? 0 : mask >> std::countr_zero(mask);
}

template <class Sample>
VImage unpack_fields(const InputFile& file, const BmpHeader& header, VipsBandFormat format) {
    const std::int64_t pixel_bytes = header.bits / 8;
    const std::int64_t stride = round_up(header.width * pixel_bytes, 4);
    // Some writers leave out the last row's padding.
    if (file.size() <
        header.data_offset + ((header.height - 1) * stride) + (header.width * pixel_bytes)) {
        file.fail(ErrorCode::io, "damaged BMP: the file is cut short");
    }
    const auto channels = static_cast<int>(header.masks.size());
    const std::size_t count = header.width * header.height * channels;
    std::unique_ptr<Sample, decltype(&g_free)> samples(g_try_new(Sample, count), g_free);
    if (!samples) {
        throw std::bad_alloc();
    }
    Sample* next = samples.get();
    for (std::int64_t y = 0; y < header.height; ++y) {
        poll_interrupt();
        const std::int64_t stored_y = header.top_down ? y : header.height - 1 - y;
        const std::string row = file.read(header.data_offset + (stored_y * stride), stride);
        for (std::int64_t x = 0; x < header.width; ++x) {
            const std::uint32_t pixel = little_endian(row, x * pixel_bytes, pixel_bytes);
            for (const std::uint32_t mask : header.masks) {
                // The ratio of the field to its mask is its brightness, wherever it lies.
                const std::uint64_t scaled =
                    std::uint64_t{pixel & mask} * std::numeric_limits<Sample>::max();
                *next++ = mask == 0 ? 0 : static_cast<Sample>((scaled + (mask / 2)) / mask);
            }
        }
    }
    return labelled(VImage::new_from_memory_steal(
                        samples.release(), count * sizeof(Sample), static_cast<int>(header.width),
                        static_cast<int>(header.height), channels, format),
                    {channels, header.has_alpha() ? Meaning::color_and_alpha : Meaning::color});
}

VImage read_fields(const InputFile& file, const BmpHeader& header) {
    const auto is_one_run = [&header](std::uint32_t mask) {
        return std::has_single_bit(std::uint64_t{white_of_field(mask)} + 1) &&
               (std::uint64_t{mask} >> header.bits) == 0;
    };
    if ((header.bits != 16 && header.bits != 32) ||
        !std::ranges::all_of(header.masks, is_one_run) || std::ranges::max(header.masks) == 0) {
        file.fail(ErrorCode::io, "damaged BMP: its bit fields do not fit ", header.bits,
                  " bits a pixel");
    }
    const bool deep = std::ranges::any_of(
        header.masks, [](std::uint32_t mask) { return white_of_field(mask) > UINT8_MAX; });
    const VImage image = deep ? unpack_fields<std::uint16_t>(file, header, VIPS_FORMAT_USHORT)
                              : unpack_fields<std::uint8_t>(file, header, VIPS_FORMAT_UCHAR);
    return header.profile.empty() ? image
                                  : with_profile(image, std::as_bytes(std::span(header.profile)));
}

}  // namespace

VImage open_bmp(const InputFile& file, std::int64_t max_pixels) {
    const BmpHeader header = read_header(file);
    // ImageMagick would decode the picture before it gives the size.
    file.check_pixels(header.width, header.height, max_pixels);
    if (!header.masks.empty()) {
        return read_fields(file, header);
    }
    if (header.compression > rle4) {
        file.fail(ErrorCode::unsupported, "a BMP with compression method ", header.compression,
                  " is not supported");
    }
    // ImageMagick fills in what is missing from run-length data.
    if (header.compression != plain && file.size() < header.data_offset + header.data_bytes) {
        file.fail(ErrorCode::io, "damaged BMP: the file is cut short");
    }
    if (!load_plugin(VipsPlugin::magick)) {
        file.fail(ErrorCode::unsupported, "BMP needs the ImageMagick module of libvips");
    }
    return VImage::magickload_source(vips::VSource::new_from_descriptor(file.descriptor()),
                                     VImage::option()
                                         ->set("access", VIPS_ACCESS_SEQUENTIAL)
                                         ->set("fail_on", VIPS_FAIL_ON_WARNING));
}

}  // namespace windrow::detail
