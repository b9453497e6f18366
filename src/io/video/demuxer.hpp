#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "io/video/ffmpeg.hpp"

namespace windrow::detail::video {

/// The packets of one local file, which must be whole and must not refer to others.
class Demuxer {
public:
    /// Frames of more than `max_pixels` are not decoded to learn about them.
    Demuxer(const std::filesystem::path& path, std::int64_t max_pixels);

    /// The file's name, to start a message.
    [[nodiscard]] const std::string& context() const { return context_; }
    [[nodiscard]] AVFormatContext& file() const { return *file_; }
    [[nodiscard]] std::span<AVStream*> streams() const {
        return {file_->streams, file_->nb_streams};
    }

    /// The next packet of a stream that is not discarded, or null at the end.
    Packet read();

private:
    void require_whole(const std::filesystem::path& path) const;
    void find_stream_details(std::int64_t max_pixels);

    std::string context_;
    std::unique_ptr<AVFormatContext, Releaser<avformat_close_input>> file_;
    std::int64_t read_to_ = 0;
};

}  // namespace windrow::detail::video
