#include "io/read_losses.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "io/image_headers.hpp"

namespace windrow::detail {
namespace {

/// Whether a PNG's gamma and chromaticities, if it has them, are those of sRGB.
bool png_looks_like_srgb(const InputFile& file) {
    // All are in hundred thousandths. White, red, green and blue each have an x and a y.
    const auto agrees = [&file](std::string_view type, std::initializer_list<double> srgb) {
        const std::string data = png_chunk(file, type, 4 * std::ssize(srgb));
        std::size_t offset = 0;
        return data.empty() || std::ranges::all_of(srgb, [&](double expected) {
                   return std::abs(big_endian(data, std::exchange(offset, offset + 4), 4) -
                                   expected) < 1000;
               });
    };
    return !png_chunk(file, "sRGB", 1).empty() ||
           (agrees("gAMA", {45'455}) &&
            agrees("cHRM", {31'270, 32'900, 64'000, 33'000, 30'000, 60'000, 15'000, 6'000}));
}

}  // namespace

std::vector<std::string> colour_notes(const InputFile& file, FileKind kind,
                                      const vips::VImage& stored, bool has_profile) {
    switch (stored.interpretation()) {
        case VIPS_INTERPRETATION_CMYK:
            return {"its CMYK was converted to RGB"};
        case VIPS_INTERPRETATION_LAB:
        case VIPS_INTERPRETATION_LABQ:
        case VIPS_INTERPRETATION_LABS:
            return {"its Lab was converted to sRGB"};
        case VIPS_INTERPRETATION_XYZ:
            return {"its XYZ was converted to sRGB, which clips the brightest colours"};
        default:
            break;
    }
    if (has_profile) {
        return {};
    }
    if (stored.get_typeof(VIPS_META_ICC_NAME) != 0) {
        return {"its colour profile is cut short or for other channels, and was left out"};
    }
    if (const ColourCodes codes = colour_codes(file, kind); !codes.is_srgb()) {
        return {concat("its colours (primaries ", codes.primaries, " and transfer ", codes.transfer,
                       " of ITU-T H.273", codes.is_hdr() ? ", which is HDR" : "",
                       ") were taken for sRGB")};
    }
    if (kind == FileKind::png && !png_looks_like_srgb(file)) {
        return {"its gamma or chromaticities were passed over, and its colours taken for sRGB"};
    }
    return {};
}

std::vector<std::string> metadata_of(const InputFile& file, FileKind kind,
                                     const vips::VImage& stored) {
    const auto has = [&stored](const char* field) { return stored.get_typeof(field) != 0; };
    // Many files have EXIF only for an orientation and a resolution, which are not lost.
    constexpr std::array telling_tags{"exif-ifd0-Make",        "exif-ifd0-Model",
                                      "exif-ifd0-Artist",      "exif-ifd0-Copyright",
                                      "exif-ifd0-DateTime",    "exif-ifd0-ImageDescription",
                                      "exif-ifd2-UserComment", "exif-ifd2-DateTimeOriginal",
                                      "exif-ifd3-GPSLatitude"};
    std::vector<std::string> kinds;
    for (const auto& [name, present] :
         {std::pair{"EXIF", std::ranges::any_of(telling_tags, has)},
          {"XMP", has(VIPS_META_XMP_NAME)},
          {"IPTC", has(VIPS_META_IPTC_NAME)},
          {"HDR gain map", kind == FileKind::heif &&
                               heif_properties(file).find("hdrgainmap") != std::string::npos}}) {
        if (present) {
            kinds.emplace_back(name);
        }
    }
    return kinds;
}

}  // namespace windrow::detail
