#pragma once

#include "io/notes.hpp"
#include "io/video/ffmpeg.hpp"

// What a video says about its frames besides their pixels.
namespace windrow::detail::video {

/// From the container, or failing that from the first frame.
void read_hdr_data(const AVStream& stream, const AVFrame& first, VideoFormat& format);
/// Before the encoder is opened. It passes them on to the container.
void write_hdr_data(const VideoFormat& format, AVCodecContext& encoder);
bool has_hdr_data(const VideoFormat& format);

/// Names what no frame of a reader has.
void note_side_data(const AVStream& stream, Notes& notes);
void note_side_data(const AVFrame& frame, Notes& notes);

}  // namespace windrow::detail::video
