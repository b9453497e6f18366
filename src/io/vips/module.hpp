#pragma once

#include <filesystem>
#include <span>

#include "io/formats.hpp"
#include "io/read_image.hpp"

namespace windrow::detail {

/// The rarer formats, and all conversion of colours. Images are on a CPU device.
struct VipsModule {
    static constexpr const char* name = "vips";

    /// As decode_image(), but it leaves the pictures as they are stored.
    DecodedFile (*decode)(const Device& cpu, const InputFile& file, std::int64_t max_pixels,
                          const SizeHook& on_size, Frames frames);
    /// Converts the pictures of `file` from their profile, and drops that.
    void (*convert_to_srgb)(const InputFile& file, DecodedFile& decoded);
    /// Many profiles stand for sRGB, to within one 8-bit level.
    bool (*is_srgb)(std::span<const std::byte> profile);

    /// Converts whatever the format of `path` cannot hold.
    Pictures (*fit_format)(const std::filesystem::path& path, const Pictures& pictures);
    /// The same, and writes the file in any format but PNG and TIFF.
    void (*write)(const std::filesystem::path& path, const Pictures& pictures);
};

extern "C" const VipsModule windrow_vips;

/// libvips loads the plugins under this folder as it starts, which takes several times as long as
/// all the rest. If it finds none, Windrow loads each when a file needs it.
inline constexpr const char* vips_home_variable = "VIPSHOME";

}  // namespace windrow::detail
