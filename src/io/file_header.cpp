#include "io/file_header.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/formats.hpp"
#include "io/image_headers.hpp"
#include "io/orientation.hpp"
#include "io/resolution.hpp"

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

/// Colours that are converted, or whose description is passed over. `has_profile` is for the image.
std::vector<std::string> colour_notes(const InputFile& file, const FileHeader& header,
                                      bool has_profile) {
    if (!header.conversion.empty()) {
        return {header.conversion};
    }
    if (has_profile) {
        return {};
    }
    if (!header.profile.empty()) {
        return {"its colour profile is cut short or for other channels, and was left out"};
    }
    if (const ColourCodes codes = colour_codes(file, header.kind); !codes.is_srgb()) {
        return {concat("its colours (primaries ", codes.primaries, " and transfer ", codes.transfer,
                       " of ITU-T H.273", codes.is_hdr() ? ", which is HDR" : "",
                       ") were taken for sRGB")};
    }
    if (header.kind == FileKind::png && !png_looks_like_srgb(file)) {
        return {"its gamma or chromaticities were passed over, and its colours taken for sRGB"};
    }
    return {};
}

std::vector<std::string> metadata_of(const InputFile& file, const FileHeader& header) {
    std::vector<std::string> kinds;
    for (const auto& [name, present] :
         {std::pair{"EXIF", header.exif.tells_more},
          {"XMP", header.has_xmp},
          {"IPTC", header.has_iptc},
          {"HDR gain map", header.kind == FileKind::heif &&
                               heif_properties(file).find("hdrgainmap") != std::string::npos}}) {
        if (present) {
            kinds.emplace_back(name);
        }
    }
    return kinds;
}

}  // namespace

void announce(const InputFile& file, const FileHeader& header, std::int64_t max_pixels,
              const SizeHook& on_size, std::int64_t frames) {
    file.check_pixels(header.width, header.height, max_pixels, frames);
    if (on_size) {
        const bool turned = is_on_its_side(header.exif.orientation);
        on_size(turned ? header.height : header.width, turned ? header.width : header.height,
                frames);
    }
}

DecodedFile describe(const InputFile& file, const FileHeader& header) {
    DecodedFile result;
    result.orientation = header.exif.orientation;
    // A format's own field comes first: editors set it, and leave the camera's EXIF as it was.
    const Resolution own = stated_resolution(file, header.kind);
    result.resolution = own ? own : header.exif.resolution;
    if (profile_is_for(header.profile, header.is_grey ? "GRAY" : "RGB ")) {
        result.profile = header.profile;
    }
    result.notes = colour_notes(file, header, !result.profile.empty());
    result.metadata = metadata_of(file, header);
    return result;
}

}  // namespace windrow::detail
