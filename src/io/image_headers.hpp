#pragma once

#include <cstdint>

#include "io/input_file.hpp"

// What has to be known about a file that libvips does not tell, or tells too late.
namespace windrow::detail {

/// Refuses a picture that is too large, which libvips would decode before it gives the size, and
/// the kinds that it misreads.
void check_bmp(const InputFile& file, std::int64_t max_pixels);

/// Refuses a canvas that is too large, which libvips would shrink to the first frame.
void check_gif(const InputFile& file, std::int64_t max_pixels);

/// More than 1 for an animated PNG.
std::int64_t count_png_frames(const InputFile& file);

}  // namespace windrow::detail
