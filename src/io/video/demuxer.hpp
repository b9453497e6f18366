#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/notes.hpp"
#include "io/video/timeline.hpp"

namespace windrow::detail::video {

/// The packets of one local file, which must be whole and must not refer to others. Their clock
/// starts near 0 and does not jump. It depends on the file alone, so two demuxers agree on it.
class Demuxer {
public:
    /// Frames of more than `max_pixels` are not decoded to learn about them. A file whose clock may
    /// jump, such as a broadcast, is read through once.
    Demuxer(const std::filesystem::path& path, std::int64_t max_pixels);

    /// The file's name, to start a message.
    [[nodiscard]] const std::string& context() const { return context_; }
    [[nodiscard]] AVFormatContext& file() const { return *opened_.front(); }
    /// By their index. They include those that begin late.
    [[nodiscard]] const std::vector<AVStream*>& streams() const { return streams_; }
    /// The best video stream that is more than a cover picture, or null.
    [[nodiscard]] AVStream* video() const { return video_; }
    /// Whether it may have been recorded from any point.
    [[nodiscard]] bool is_broadcast() const;
    /// Whether a stream belongs to another channel of a broadcast than the video does.
    [[nodiscard]] bool is_of_other_program(const AVStream& stream) const;
    /// A broadcast may announce a stream of which it has nothing.
    [[nodiscard]] bool is_empty(const AVStream& stream) const;
    /// Whether a sound's codec is set up anew midway. The containers that we write hold one setup.
    [[nodiscard]] bool changes_setup(const AVStream& stream) const {
        return changing_.contains(stream.index);
    }
    /// The time of the file's own clock that has become 0, in microseconds.
    [[nodiscard]] std::int64_t origin() const { return origin_; }
    /// What was done to the clock.
    void add_notes(Notes& notes) const;

    /// Goes to the start, to read the streams of these indices.
    void start(std::set<int> wanted);
    /// Null at the end.
    Packet read();

private:
    [[nodiscard]] File open() const;
    /// The next of any stream, with its times as they are stored.
    Packet read_stored(AVFormatContext& file);
    void check_parsed_size(const AVStream& stream) const;
    void survey();
    [[nodiscard]] std::int64_t steady_origin() const;

    std::filesystem::path path_;
    std::string context_;
    std::int64_t max_pixels_;
    std::vector<File> opened_;  ///< Once for each pass. They own the streams.
    std::vector<AVStream*> streams_;
    AVStream* video_ = nullptr;
    std::optional<Timeline> timeline_;
    std::int64_t origin_ = 0;
    bool has_breaks_ = false;
    std::set<int> changing_;

    AVFormatContext* reading_ = nullptr;
    std::set<int> wanted_;
    std::map<int, std::int64_t> packets_read_;
    std::int64_t read_to_ = 0;
    std::int64_t last_start_ = 0;  ///< The byte at which this pass's furthest packet starts.
};

}  // namespace windrow::detail::video
