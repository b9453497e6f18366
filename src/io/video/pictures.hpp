#pragma once

#include <optional>
#include <windrow/yuv.hpp>

#include "io/video/ffmpeg.hpp"

// Between FFmpeg's frames and images on the CPU.
namespace windrow::detail::video {

/// How a stored picture becomes upright: transposed if need be, and then flipped.
struct Orientation {
    bool transposes = false;
    bool flips_x = false;
    bool flips_y = false;

    [[nodiscard]] bool is_upright() const { return !transposes && !flips_x && !flips_y; }
};

/// Throws for a turn that is no multiple of a right angle.
Orientation orientation_of(const AVStream& stream, std::string_view context);
Image turn_upright(const Image& image, Orientation orientation);

/// The frame's planes, if upload_yuv() can convert them.
std::optional<YuvView> yuv_view(const AVFrame& frame);

/// Mixes a picture that has alpha with white, in place.
void flatten_on_white(const Image& image);

/// Converts between any of FFmpeg's pixel formats and images. Use one for one direction.
class Converter {
public:
    Converter(int threads, std::string context);

    /// Takes some tags off the frame.
    Image to_image(AVFrame& frame, const Device& cpu, std::int64_t width, std::int64_t height);
    /// Each image must be like the first.
    Frame to_frame(const Image& image, const AVCodecContext& encoder);

private:
    Scaler scaler_;
    Frame rgb_;  ///< Kept, since fresh pages cost more than filling them.
    std::string context_;
};

}  // namespace windrow::detail::video
