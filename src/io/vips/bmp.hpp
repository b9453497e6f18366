#pragma once

#include <cstdint>
#include <vips/vips8>

#include "io/input_file.hpp"

namespace windrow::detail {

/// Through libvips' ImageMagick module, but for channels that are not bytes, which that misreads.
vips::VImage open_bmp(const InputFile& file, std::int64_t max_pixels);

}  // namespace windrow::detail
