#pragma once

#include <cstddef>
#include <span>
#include <windrow/io.hpp>

namespace windrow::detail {

struct Exif {
    int orientation = 1;
    Resolution resolution;
    /// Whether it has a camera, an author, a date or a place. Many files have only the two above.
    bool tells_more = false;
};

/// From a TIFF directory, with or without JPEG's name before it. What is damaged is passed over.
Exif read_exif(std::span<const std::byte> bytes);

}  // namespace windrow::detail
