#pragma once

#include <memory>

#include "io/video/container.hpp"
#include "io/video/demuxer.hpp"

// The streams that go from a source to a container beside the frames. Each maker adds its stream
// to the container, or returns null, and notes what is lost.
namespace windrow::detail::video {

class Track {
public:
    virtual ~Track() = default;

    /// For each packet of the source's stream.
    virtual void write(AVPacket& packet) = 0;
    virtual void finish() {}
};

using Tracks = std::map<int, std::unique_ptr<Track>>;  ///< By their index in the source.

/// Copies each if the container holds it and keeps it in step. It may read through the source.
Tracks sound_tracks(Container& container, Demuxer& source, const std::vector<AVStream*>& streams);

/// Encodes the sound again, without gaps or overlaps. `reason` follows the container's name.
std::unique_ptr<Track> encoded_sound(Container& container, const AVStream& source,
                                     const std::string& reason);

/// Copies them, or converts text to the container's kind.
std::unique_ptr<Track> subtitle_track(Container& container, const AVStream& source);

/// How far sound may stray from its time, in microseconds. People notice from about 45 ms.
inline constexpr std::int64_t sound_slack = 25'000;

}  // namespace windrow::detail::video
