#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "io/video/ffmpeg.hpp"

namespace windrow::detail::video {

/// Puts a file whose clock jumps on one clock that starts at 0. Times are in microseconds.
///
/// The jumps of one stream, the leader, divide the file into parts. All streams of a part move
/// together, which keeps them in step, and each part starts as soon as it overlaps none before it.
class Timeline {
public:
    /// Without `jumps_ahead`, a long wait for the next frame is taken as meant.
    Timeline(int leader, bool jumps_ahead) : leader_(leader), jumps_ahead_(jumps_ahead) {}

    /// For each packet, in the order of the file.
    void add(const AVStream& stream, const AVPacket& packet);
    /// Once, after the last.
    void settle();

    /// What to add to the times of a stream's packet, by its number from 0.
    [[nodiscard]] std::int64_t shift(int stream, std::int64_t packet) const;
    [[nodiscard]] bool has_packets(int stream) const { return tracks_.contains(stream); }
    [[nodiscard]] std::int64_t origin() const { return origin_; }
    [[nodiscard]] std::int64_t jumps() const { return jumps_; }

private:
    /// Packets of one stream that follow each other in time.
    struct Run {
        std::int64_t first_packet = 0;
        std::int64_t first_byte = 0;
        std::int64_t last_byte = 0;
        std::int64_t begin = 0;
        std::int64_t end = 0;
        std::int64_t shift = 0;
    };

    struct Track {
        std::vector<Run> runs;
        bool is_sound = false;
        std::int64_t packets = 0;
        std::int64_t byte = 0;
        std::int64_t last = 0;   ///< When the last packet is decoded.
        std::int64_t next = 0;   ///< When the next one should be.
        std::int64_t delay = 0;  ///< From decoding a frame to showing it.
    };

    [[nodiscard]] bool leader_jumps(const Track& leader, std::int64_t time) const;
    /// The leader's run that this one goes with, or null if its times fit none near it.
    [[nodiscard]] const Run* part_of(const Run& run) const;
    void place_parts();

    int leader_;
    bool jumps_ahead_;
    std::map<int, Track> tracks_;
    std::int64_t origin_ = 0;
    std::int64_t jumps_ = 0;
};

}  // namespace windrow::detail::video
