#pragma once

#include <filesystem>
#include <windrow/io.hpp>

#include "io/formats.hpp"

// Both compress on the threads of the CPU device that holds the samples. The file is the same for
// any number of them.
namespace windrow::detail {

/// Writes 8-bit or 16-bit samples, as an animated PNG if they have times.
void write_png(const std::filesystem::path& path, const Pictures& pictures);

/// Writes u16 or u32 labels of shape (height, width) as 16-bit grey. Returns false, and writes
/// nothing, if one does not fit.
[[nodiscard]] bool write_png_labels(const std::filesystem::path& path, const Array& labels,
                                    Resolution resolution);

}  // namespace windrow::detail
