#pragma once

#include <string>
#include <vector>
#include <vips/vips8>

#include "io/input_file.hpp"

// What a file holds that its image does not. Each is told in a sentence that follows its name.
namespace windrow::detail {

/// Colours that are converted, or whose description is passed over. `has_profile` is for the image.
std::vector<std::string> colour_notes(const InputFile& file, FileKind kind,
                                      const vips::VImage& stored, bool has_profile);

/// The kinds of metadata that the file has, such as "EXIF", and which no output gets.
std::vector<std::string> metadata_of(const InputFile& file, FileKind kind,
                                     const vips::VImage& stored);

}  // namespace windrow::detail
