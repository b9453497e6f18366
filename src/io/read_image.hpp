#pragma once

#include <cstdint>
#include <functional>
#include <windrow/io.hpp>

#include "io/input_file.hpp"

namespace windrow::detail {

/// Gets the upright picture's size, before any pixel is decoded. It may wait, or throw.
using SizeHook = std::function<void(std::int64_t width, std::int64_t height)>;

/// read_image() onto a CPU device.
ImageFile decode_image(const Device& cpu, const InputFile& file, const ReadOptions& options,
                       const SizeHook& on_size = {});

}  // namespace windrow::detail
