#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "io/notes.hpp"
#include "io/pending_file.hpp"
#include "io/video/ffmpeg.hpp"

namespace windrow::detail::video {

/// A video file that is being written, and appears on commit().
class Container {
public:
    explicit Container(const std::filesystem::path& path);

    [[nodiscard]] std::string name() const { return path_.string(); }
    /// As "cannot write NAME", to start a message.
    [[nodiscard]] const std::string& context() const { return context_; }
    [[nodiscard]] AVFormatContext& file() const { return *output_; }
    [[nodiscard]] const AVOutputFormat& format() const { return *output_->oformat; }
    /// By FFmpeg's name, as in video_containers.
    [[nodiscard]] bool is(std::string_view muxer) const { return format().name == muxer; }
    /// What the file lacks, or holds in another form.
    Notes& notes() { return notes_; }

    /// Whether add_copy() would make a file that works.
    [[nodiscard]] bool can_copy(const AVStream& source) const;
    AVStream& add_stream();
    AVStream& add_copy(const AVStream& source);
    /// For what `encoder` makes of `source`, whose language, title and role it gets.
    AVStream& add_encoded(const AVCodecContext& encoder, const AVStream* source);

    /// Once, after the last stream is added.
    void start(int ticks_per_second);
    void write(AVPacket& packet, AVRational time_base, const AVStream& stream);
    void commit();

private:
    struct Closer {
        void operator()(AVFormatContext* output) const;
    };

    void note_lost_tags();

    std::filesystem::path path_;
    std::string context_;
    PendingFile pending_;
    std::unique_ptr<AVFormatContext, Closer> output_;
    std::map<int, std::int64_t> last_times_;  ///< By stream.
    std::vector<std::string> tag_names_;
    Notes notes_;
};

}  // namespace windrow::detail::video
