#pragma once

#include <filesystem>
#include <windrow/io.hpp>

namespace windrow::detail {

/// JFIF has 16 bits for it, and no fractions.
bool fits_jfif(Resolution resolution);

/// Writes 8-bit grey or RGB from a CPU device. The resolution must fit JFIF.
void write_jpeg(const std::filesystem::path& path, const Image& image, const WriteOptions& options);

}  // namespace windrow::detail
