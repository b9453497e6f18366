#pragma once

#include <cstdint>
#include <windrow/io.hpp>

#include "io/input_file.hpp"

namespace windrow::detail {

struct TiffLayout {
    bool tiled = false;
    Resolution resolution;
    bool has_unnamed_channel = false;  ///< Besides its colours, and not said to be alpha.
};

/// Refuses a picture that is too large, and the layouts that libvips misreads.
TiffLayout check_tiff(const InputFile& file, std::int64_t max_pixels);

}  // namespace windrow::detail
