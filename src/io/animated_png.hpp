#pragma once

#include <cstdint>
#include <vips/vips8>

#include "io/animation.hpp"
#include "io/input_file.hpp"
#include "io/pending_file.hpp"

// APNG, as the third edition of the PNG standard defines it. Each frame is the pixel data of an
// ordinary PNG under another chunk's name, so libpng does the coding.
namespace windrow::detail {

/// More than 1 for an animated PNG.
std::int64_t count_png_frames(const InputFile& file);

/// Every frame as it is seen. Throws vips::VError, as libvips' loaders do.
Animation read_animated_png(const Device& cpu, const InputFile& file);

/// `frames` has them one above the other, and `timing` their number and times.
void write_animated_png(const vips::VImage& frames, const Animation& timing, Resolution resolution,
                        PendingFile& file);

}  // namespace windrow::detail
