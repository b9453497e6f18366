#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "io/exif.hpp"
#include "io/input_file.hpp"
#include "io/read_image.hpp"

// What every decoder does between a file's header and its pixels.
namespace windrow::detail {

/// Of the picture as it is stored.
struct FileHeader {
    FileKind kind = FileKind::unknown;
    std::int64_t width = 0;
    std::int64_t height = 0;
    bool is_grey = false;
    std::vector<std::byte> profile{};  ///< It may be damaged, or for other channels.
    Exif exif{};
    bool has_xmp = false;
    bool has_iptc = false;
    /// A note of what the decoder does to the colours, if anything.
    std::string conversion{};
};

/// Refuses a picture that is too large, and calls the hook if there is one.
void announce(const InputFile& file, const FileHeader& header, std::int64_t max_pixels,
              const SizeHook& on_size, std::int64_t frames = 1);

/// All but the pixels, with notes of what the file holds and its image does not.
DecodedFile describe(const InputFile& file, const FileHeader& header);

}  // namespace windrow::detail
