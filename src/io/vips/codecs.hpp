#pragma once

#include "io/vips/module.hpp"

// The members of VipsModule, which describes them.
namespace windrow::detail {

DecodedFile decode_with_vips(const Device& cpu, const InputFile& file, std::int64_t max_pixels,
                             const SizeHook& on_size, Frames frames);
void convert_to_srgb(const InputFile& file, DecodedFile& decoded);

Pictures fit_format(const std::filesystem::path& path, const Pictures& pictures);
void write_with_vips(const std::filesystem::path& path, const Pictures& pictures);

}  // namespace windrow::detail
