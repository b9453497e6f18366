#pragma once

#include <optional>

#include "io/read_image.hpp"

namespace windrow::detail {

/// More than 1 for an animated PNG.
std::int64_t count_png_frames(const InputFile& file);

/// The first picture, as it is stored. Nothing, and no call of the hook, if the file names Display
/// P3 or has EXIF as ImageMagick's text.
std::optional<DecodedFile> read_png(const Device& cpu, const InputFile& file,
                                    std::int64_t max_pixels, const SizeHook& on_size);

}  // namespace windrow::detail
