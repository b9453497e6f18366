#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>
#include <windrow/io.hpp>

#include "io/animation.hpp"

// The formats that images are written in, and what their writers are given.
namespace windrow::detail {

enum class Codec { png, jpeg, tiff, webp, bmp, npy, gif };

/// What libvips allows by default.
inline constexpr std::int64_t max_file_side = 10'000'000;

struct Format {
    std::string_view extension;
    Codec codec;
    std::int64_t max_side;
    DType deepest;

    [[nodiscard]] bool flattens() const { return codec == Codec::jpeg || codec == Codec::bmp; }
    [[nodiscard]] bool needs_srgb() const { return codec == Codec::bmp || codec == Codec::gif; }
    [[nodiscard]] bool rounds(DType samples) const { return size_of(samples) > size_of(deepest); }
};

std::span<const Format> image_formats();
/// By its extension.
const Format& format_of(const std::filesystem::path& path);

/// What one file is to hold. It is a still picture if there are no `milliseconds`.
struct Pictures : Animation {
    WriteOptions options;

    [[nodiscard]] bool animates() const { return !milliseconds.empty(); }
};

/// GIF counts hundredths of a second, and players slow a frame of only one to a tenth.
int gif_milliseconds(int milliseconds);

/// Filters overshoot by rounding. Within half an 8-bit level, clipping loses nothing.
inline constexpr float float_slack = 0.002F;

/// Whether an ICC profile is whole, and for the colour space "RGB ", "GRAY" or "CMYK".
bool profile_is_for(std::span<const std::byte> profile, std::string_view space);

}  // namespace windrow::detail
