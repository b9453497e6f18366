#pragma once

#include <filesystem>

#include "io/video/track.hpp"

namespace windrow::detail::video {

/// Carries all that a source has besides its frames into a container: sound, subtitles, fonts,
/// covers, chapters and tags. What cannot go there is named in the container's notes.
class Companions {
public:
    /// Adds the streams, so the container must not have started.
    Companions(Container& container, const std::filesystem::path& source, bool with_sound);

    [[nodiscard]] bool has_sound() const { return has_sound_; }
    /// Writes what comes before a time, in microseconds.
    void write_until(std::int64_t time);
    void finish();

private:
    void add_other_stream(const AVStream& stream);
    void add_cover(const AVStream& stream);
    void add_chapters();
    void add_tags();

    Container& container_;
    Demuxer source_;
    Tracks tracks_;
    bool has_sound_ = false;
    std::vector<std::pair<Packet, const AVStream*>> covers_;
    Packet next_;
};

}  // namespace windrow::detail::video
