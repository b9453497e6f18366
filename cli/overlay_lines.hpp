#pragma once

#include <filesystem>
#include <windrow/io.hpp>
#include <windrow/regions.hpp>

#include "flags.hpp"

namespace windrow::cli {

/// --boundary-color HEX
void add_boundary_flag(Flags& flags, BoundaryOptions& lines);

/// The lines for an overlay of `source`. GIS programs hide a pixel that has nodata in any one band,
/// as yellow has where that is 0, so such a level moves by one.
BoundaryOptions visible_lines(BoundaryOptions lines, const std::filesystem::path& path,
                              const ImageFile& source);

}  // namespace windrow::cli
