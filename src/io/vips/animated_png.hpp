#pragma once

#include "io/animation.hpp"
#include "io/input_file.hpp"

// APNG, as the third edition of the PNG standard defines it. Each frame is the pixel data of an
// ordinary PNG under another chunk's name, so libpng does the coding.
namespace windrow::detail {

/// Every frame as it is seen. Throws vips::VError, as libvips' loaders do.
Animation read_animated_png(const Device& cpu, const InputFile& file);

}  // namespace windrow::detail
