#pragma once

#include <vips/vips8>
#include <windrow/io.hpp>

#include "io/pending_file.hpp"

namespace windrow::detail {

/// Writes 8-bit or 16-bit samples and their profile. Throws vips::VError, as libvips' savers do.
void write_png(const vips::VImage& image, Resolution resolution, PendingFile& file);

}  // namespace windrow::detail
