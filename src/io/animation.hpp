#pragma once

#include <filesystem>
#include <vector>
#include <windrow/io.hpp>

namespace windrow::detail {

/// Whole pictures on a CPU device, alike in size, channels and type.
struct Animation {
    std::vector<Image> frames;
    std::vector<int> milliseconds;  ///< For which each frame is shown.
    int plays = 0;                  ///< 0 is for ever.
};

/// Whether the extension is that of a format which write_animation() takes.
bool holds_animation(const std::filesystem::path& path);

/// As write_image(), to .gif, .webp or .png.
void write_animation(const std::filesystem::path& path, const Animation& animation,
                     const WriteOptions& options);

}  // namespace windrow::detail
