#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "io/input_file.hpp"

// What has to be known about a file that libvips does not tell, or tells too late.
namespace windrow::detail {

/// A number of `count` bytes, up to 4. Bytes past the end count as 0.
std::uint32_t little_endian(std::string_view bytes, std::size_t offset, std::size_t count);
std::uint32_t big_endian(std::string_view bytes, std::size_t offset, std::size_t count);

/// The first `count` bytes of a PNG's chunk that comes before its pixels. Empty if there is none.
std::string png_chunk(const InputFile& file, std::string_view type, std::int64_t count);

/// The same for a file made of boxes, as HEIF and JPEG 2000 are. `types` leads from the outermost
/// inwards.
std::string nested_box(const InputFile& file, std::initializer_list<std::string_view> types,
                       std::int64_t count);

/// The boxes that describe the pictures of a HEIF or AVIF file.
std::string heif_properties(const InputFile& file);

/// Code points of ITU-T H.273, which HEIF, AVIF and PNG may have in place of a profile.
struct ColourCodes {
    enum : std::uint32_t { bt709 = 1, unspecified = 2, p3 = 12, srgb = 13, pq = 16, hlg = 18 };
    std::uint32_t primaries = unspecified;
    std::uint32_t transfer = unspecified;

    /// Viewers show the curves of ordinary video as that of sRGB.
    [[nodiscard]] bool has_srgb_curve() const {
        constexpr std::uint32_t bt601 = 6;
        return transfer <= unspecified || transfer == bt601 || transfer == srgb;
    }
    [[nodiscard]] bool is_srgb() const { return primaries <= unspecified && has_srgb_curve(); }
    [[nodiscard]] bool is_display_p3() const { return primaries == p3 && has_srgb_curve(); }
    [[nodiscard]] bool is_hdr() const { return transfer == pq || transfer == hlg; }
};
ColourCodes colour_codes(const InputFile& file, FileKind kind);

/// Refuses a picture that is too large, before libheif does so by a limit of its own.
void check_heif(const InputFile& file, std::int64_t max_pixels);

/// Refuses the kinds that libvips would call damaged.
void check_jpeg2000(const InputFile& file);

/// Refuses a canvas that is too large, which libvips would shrink to the first frame.
void check_gif(const InputFile& file, std::int64_t max_pixels);

/// Refuses a GIF that ends within a frame. libvips minds that only in the first.
void require_whole_gif(const InputFile& file);

}  // namespace windrow::detail
