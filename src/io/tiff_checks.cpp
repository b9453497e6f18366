#include "io/tiff_checks.hpp"

#include "io/tiff/handle.hpp"
#include "io/tiff/tags.hpp"

namespace windrow::detail {
namespace {

bool has_extra_channel(const TiffHandle& tiff, std::uint16_t kind) {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count > 0 && kinds[0] == kind;
}

bool is_jpeg(const TiffHandle& tiff) {
    const int compression = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION);
    return compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG;
}

bool is_subsampled(const TiffHandle& tiff) {
    std::uint16_t across = 1;
    std::uint16_t down = 1;
    TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    return across > 1 || down > 1;
}

/// Why libvips would get this TIFF wrong, or nothing.
std::string tiff_trouble(const TiffHandle& tiff) {
    const int samples = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const int bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const int colours = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    const bool floats = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP;
    const bool grey = colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_MINISWHITE;

    if (samples > 1 && tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
        if (TIFFIsTiled(tiff.get()) != 0) {
            return "tiles in separate planes";
        }
        if (grey) {
            return has_extra_channel(tiff, EXTRASAMPLE_ASSOCALPHA)
                       ? "grey and premultiplied alpha in separate planes"
                       : "grey and alpha in separate planes that need converting";
        }
        if ((colours != PHOTOMETRIC_RGB && colours != PHOTOMETRIC_SEPARATED) ||
            (floats && bits == 16)) {
            return "separate planes of this kind of sample";
        }
    }
    if ((tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) {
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
    if (grey && floats && has_extra_channel(tiff, EXTRASAMPLE_ASSOCALPHA)) {
        return "grey floats and premultiplied alpha";
    }
    if (floats && colours == PHOTOMETRIC_MINISWHITE) {
        return "floats in which 0 is white";
    }
    return {};
}

/// libvips fills damaged JPEG tiles with grey, and gives no sign of it. libtiff does give one.
void check_jpeg_tiles(const InputFile& file, TiffHandle& tiff) {
    TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    std::string pixels(TIFFTileSize(tiff.get()), '\0');
    tiff.take_message();
    for (std::uint32_t tile = 0; tile < TIFFNumberOfTiles(tiff.get()); ++tile) {
        if (TIFFReadEncodedTile(tiff.get(), tile, pixels.data(), std::ssize(pixels)) < 0 ||
            !tiff.take_message().empty()) {
            file.fail(ErrorCode::io, "damaged TIFF: tile ", tile, " cannot be decoded");
        }
    }
}

}  // namespace

TiffLayout check_tiff(const InputFile& file, std::int64_t max_pixels) {
    TiffHandle tiff(file);
    file.check_pixels(tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                      tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH), max_pixels);
    if (const std::string trouble = tiff_trouble(tiff); !trouble.empty()) {
        file.fail(ErrorCode::unsupported, "a TIFF with ", trouble, " is not supported");
    }
    const bool tiled = TIFFIsTiled(tiff.get()) != 0;
    if (tiled && tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
        file.check_pixels(tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH),
                          tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH), max_pixels);
        check_jpeg_tiles(file, tiff);
    }
    return {.tiled = tiled,
            .resolution = read_resolution(tiff),
            .has_unnamed_channel = has_extra_channel(tiff, EXTRASAMPLE_UNSPECIFIED)};
}

}  // namespace windrow::detail
