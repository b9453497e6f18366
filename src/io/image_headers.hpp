#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "io/input_file.hpp"

// What has to be known about a file that libvips does not tell, or tells too late.
namespace windrow::detail {

/// A number of `count` bytes, up to 4. Bytes past the end count as 0.
std::uint32_t little_endian(std::string_view bytes, std::size_t offset, std::size_t count);
std::uint32_t big_endian(std::string_view bytes, std::size_t offset, std::size_t count);

/// The first `count` bytes of a PNG's chunk that comes before its pixels. Empty if there is none.
std::string png_chunk(const InputFile& file, std::string_view type, std::int64_t count);

/// The same for a file made of boxes, as JPEG 2000 is. `types` leads from the outermost inwards.
std::string nested_box(const InputFile& file, std::initializer_list<std::string_view> types,
                       std::int64_t count);

/// Refuses a picture that is too large, which libvips would decode before it gives the size, and
/// the kinds that it misreads.
void check_bmp(const InputFile& file, std::int64_t max_pixels);

/// Refuses a canvas that is too large, which libvips would shrink to the first frame.
void check_gif(const InputFile& file, std::int64_t max_pixels);

/// More than 1 for an animated PNG.
std::int64_t count_png_frames(const InputFile& file);

}  // namespace windrow::detail
