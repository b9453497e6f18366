#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "io/pending_file.hpp"
#include "io/video/demuxer.hpp"

namespace windrow::detail::video {

/// Puts encoded video, and the audio of another file, into a file that appears on finish().
class Muxer {
public:
    /// `audio_from` may be empty.
    Muxer(const std::filesystem::path& path, const std::filesystem::path& audio_from);

    /// As "cannot write NAME", to start a message.
    [[nodiscard]] const std::string& context() const { return context_; }
    [[nodiscard]] const AVOutputFormat& container() const { return *output_->oformat; }

    /// Once, before the first packet.
    void start(const AVCodecContext& encoder);
    void write(AVPacket& packet, AVRational time_base);
    void finish();

private:
    struct Closer {
        void operator()(AVFormatContext* output) const;
    };

    void add_audio_streams();
    /// Writes the audio that comes before a time, in microseconds.
    void copy_audio(std::int64_t until);

    std::string context_;
    PendingFile file_;
    std::unique_ptr<AVFormatContext, Closer> output_;
    AVStream* video_ = nullptr;
    std::unique_ptr<Demuxer> audio_;
    std::map<int, AVStream*> audio_streams_;  ///< By their index in the source.
    Packet next_audio_;
};

}  // namespace windrow::detail::video
