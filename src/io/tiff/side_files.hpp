#pragma once

#include <string>
#include <vector>

#include "io/input_file.hpp"
#include "io/tiff/tags.hpp"

namespace windrow::detail {

/// Takes a transform and a nodata value from the files that GIS programs keep beside a TIFF, in
/// GDAL's order: NAME.tif.aux.xml comes before the tags, and a world file after them. A coordinate
/// system is only text there, which no tag can hold, so it gets a note.
void read_side_files(const InputFile& file, TiffTags& tags, std::vector<std::string>& notes);

}  // namespace windrow::detail
