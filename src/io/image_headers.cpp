#include "io/image_headers.hpp"

#include <png.h>
#include <tiffio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstdlib>
#include <memory>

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

int count_tiff_message(TIFF* /*tiff*/, void* count, const char* /*module*/, const char* /*format*/,
                       va_list /*arguments*/) {
    ++*static_cast<int*>(count);
    return 1;
}

/// TIFFCleanup() leaves the descriptor open.
using Tiff = std::unique_ptr<TIFF, decltype(&TIFFCleanup)>;

Tiff open_tiff(const InputFile& file, int& messages) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), count_tiff_message, &messages);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), count_tiff_message, &messages);
    // No mapping, no chopping of strips, and no tables of strips until they are needed.
    Tiff tiff(TIFFFdOpenExt(file.descriptor(), "", "rmcD", options.get()), TIFFCleanup);
    if (!tiff) {
        file.fail(ErrorCode::io, "damaged TIFF: its first directory cannot be read");
    }
    return tiff;
}

template <class T>
T field(const Tiff& tiff, ttag_t tag) {
    T value = 0;
    TIFFGetFieldDefaulted(tiff.get(), tag, &value);
    return value;
}

bool has_premultiplied_alpha(const Tiff& tiff) {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
}

bool is_jpeg(const Tiff& tiff) {
    const int compression = field<std::uint16_t>(tiff, TIFFTAG_COMPRESSION);
    return compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG;
}

bool is_subsampled(const Tiff& tiff) {
    std::uint16_t across = 1;
    std::uint16_t down = 1;
    TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    return across > 1 || down > 1;
}

/// Why libvips would get this TIFF wrong, or nothing.
std::string tiff_trouble(const Tiff& tiff) {
    const int samples = field<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
    const int bits = field<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
    const int colours = field<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC);
    const bool floats = field<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP;
    const bool grey = colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_MINISWHITE;

    if (samples > 1 && field<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
        if (TIFFIsTiled(tiff.get()) != 0) {
            return "tiles in separate planes";
        }
        if (grey) {
            return "grey and alpha in separate planes";
        }
        if ((colours != PHOTOMETRIC_RGB && colours != PHOTOMETRIC_SEPARATED) ||
            (floats && bits == 16)) {
            return "separate planes of this kind of sample";
        }
    }
    if ((field<std::uint32_t>(tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) {
        return "a preview in place of its picture, as camera raw files have,";
    }
    if (colours == PHOTOMETRIC_YCBCR && !is_jpeg(tiff) && !is_subsampled(tiff)) {
        return "YCbCr that is neither JPEG nor subsampled";
    }
    if (bits > 32 || (bits & (bits - 1)) != 0) {
        return concat(bits, " bits a sample");
    }
    if (grey && samples > 2) {
        return concat(samples, " grey channels");
    }
    if (grey && floats && has_premultiplied_alpha(tiff)) {
        return "grey floats and premultiplied alpha";
    }
    if (floats && colours == PHOTOMETRIC_MINISWHITE) {
        return "floats in which 0 is white";
    }
    return {};
}

/// libvips fills damaged JPEG tiles with grey, and gives no sign of it. libtiff does give one.
void check_jpeg_tiles(const InputFile& file, const Tiff& tiff, const int& messages) {
    TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    std::string pixels(TIFFTileSize(tiff.get()), '\0');
    const int before = messages;
    for (std::uint32_t tile = 0; tile < TIFFNumberOfTiles(tiff.get()); ++tile) {
        if (TIFFReadEncodedTile(tiff.get(), tile, pixels.data(), std::ssize(pixels)) < 0 ||
            messages != before) {
            file.fail(ErrorCode::io, "damaged TIFF: tile ", tile, " cannot be decoded");
        }
    }
}

}  // namespace

TiffLayout check_tiff(const InputFile& file, std::int64_t max_pixels) {
    int messages = 0;
    const Tiff tiff = open_tiff(file, messages);
    file.check_pixels(field<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH),
                      field<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH), max_pixels);
    if (const std::string trouble = tiff_trouble(tiff); !trouble.empty()) {
        file.fail(ErrorCode::unsupported, "a TIFF with ", trouble, " is not supported");
    }
    const bool tiled = TIFFIsTiled(tiff.get()) != 0;
    if (tiled && field<std::uint16_t>(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
        file.check_pixels(field<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH),
                          field<std::uint32_t>(tiff, TIFFTAG_TILELENGTH), max_pixels);
        check_jpeg_tiles(file, tiff, messages);
    }
    ::lseek(file.descriptor(), 0, SEEK_SET);
    return {.tiled = tiled};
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
