#pragma once

#include <optional>

#include "io/read_image.hpp"

namespace windrow::detail {

/// The picture as it is stored. Nothing, and no call of the hook, unless it is 8-bit grey or RGB.
std::optional<DecodedFile> read_jpeg(const Device& cpu, const InputFile& file,
                                     std::int64_t max_pixels, const SizeHook& on_size);

}  // namespace windrow::detail
