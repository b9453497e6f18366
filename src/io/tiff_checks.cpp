#include "io/tiff_checks.hpp"

#include <tiffio.h>
#include <unistd.h>

#include <cstdarg>
#include <memory>

#include "io/resolution.hpp"

namespace windrow::detail {
namespace {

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

bool has_extra_channel(const Tiff& tiff, std::uint16_t kind) {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count > 0 && kinds[0] == kind;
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

Resolution tiff_resolution(const Tiff& tiff) {
    const int unit = field<std::uint16_t>(tiff, TIFFTAG_RESOLUTIONUNIT);
    if (unit != RESUNIT_INCH && unit != RESUNIT_CENTIMETER) {
        return {};
    }
    return resolution_of(field<float>(tiff, TIFFTAG_XRESOLUTION),
                         field<float>(tiff, TIFFTAG_YRESOLUTION),
                         unit == RESUNIT_INCH ? 1 : centimetres_per_inch);
}

/// libtiff makes a field for each tag that it meets and does not know.
bool has_georeferencing(const Tiff& tiff) {
    constexpr ttag_t tie_points = 33'922;
    constexpr ttag_t transformation = 34'264;
    return TIFFFindField(tiff.get(), tie_points, TIFF_ANY) != nullptr ||
           TIFFFindField(tiff.get(), transformation, TIFF_ANY) != nullptr;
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
    if (grey && floats && has_extra_channel(tiff, EXTRASAMPLE_ASSOCALPHA)) {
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
    return {.tiled = tiled,
            .resolution = tiff_resolution(tiff),
            .has_georeferencing = has_georeferencing(tiff),
            .has_unnamed_channel = has_extra_channel(tiff, EXTRASAMPLE_UNSPECIFIED)};
}

}  // namespace windrow::detail
