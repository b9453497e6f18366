#pragma once

#include <cstdint>
#include <functional>
#include <windrow/io.hpp>

#include "io/animation.hpp"
#include "io/input_file.hpp"

namespace windrow::detail {

/// Gets the upright picture's size and the frames to be decoded, before any pixel is. It may wait,
/// or throw.
using SizeHook = std::function<void(std::int64_t width, std::int64_t height, std::int64_t frames)>;

enum class Frames { first, whole_animation };

struct DecodedFile : ImageFile {
    /// It has no frames unless they were asked for, and the file is animated. `image` is the first.
    Animation animation;
    /// The kinds that the file has and no output gets, such as "EXIF".
    std::vector<std::string> metadata;
    /// What a decoder has left for decode_image() to apply.
    int orientation = 1;

    /// Replaces the image, or each frame.
    void change_pictures(const std::function<Image(const Image&)>& change);
};

/// read_image() onto a CPU device. The limit on pixels is for all frames together.
DecodedFile decode_image(const Device& cpu, const InputFile& file, const ReadOptions& options,
                         const SizeHook& on_size = {}, Frames frames = Frames::first);

}  // namespace windrow::detail
