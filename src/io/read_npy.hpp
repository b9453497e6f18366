#pragma once

#include "io/npy_header.hpp"
#include "io/read_image.hpp"

namespace windrow::detail {

/// Throws unless the file is an array of booleans or numbers.
NpyHeader read_npy_header(const InputFile& file);

/// From shape (depth, height, width) or (depth, height, width, bands), in either order of axes.
DecodedFile read_npy_volume(const Device& cpu, const InputFile& file, const ReadOptions& options,
                            const SizeHook& on_size);

}  // namespace windrow::detail
