#pragma once

#include <string>

#include "io/video/container.hpp"

namespace windrow::detail::video {

/// Throws if the options are wrong for this container, as far as that shows without a frame.
void check_encoder_options(const AVOutputFormat& container, const VideoWriteOptions& options,
                           const std::string& context);

/// Opens the encoder that the options name or, failing a name, the best for frames like this one.
Codec open_encoder(const AVOutputFormat& container, const Image& frame,
                   const VideoWriteOptions& options, const std::string& context);

/// Names what frames like this one lose in that encoder and container, its compression aside.
void note_encoder_losses(Container& container, const AVCodecContext& encoder, const Image& frame,
                         const VideoWriteOptions& options);

}  // namespace windrow::detail::video
