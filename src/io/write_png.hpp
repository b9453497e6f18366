#pragma once

#include <functional>
#include <string_view>
#include <vips/vips8>
#include <windrow/io.hpp>

namespace windrow::detail {

using ByteSink = std::function<void(std::string_view bytes)>;

/// Writes 8-bit or 16-bit samples and their profile. Throws vips::VError, as libvips' savers do.
void write_png(const vips::VImage& image, Resolution resolution, ByteSink sink);

}  // namespace windrow::detail
