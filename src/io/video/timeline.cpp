#include "io/video/timeline.hpp"

#include <algorithm>
#include <cstdlib>

namespace windrow::detail::video {
namespace {

/// A smaller step back may be frames out of order, and a smaller one ahead a loss of signal.
constexpr std::int64_t least_jump_back = second / 2;
constexpr std::int64_t least_jump_ahead = 10 * second;

/// Sound is cut into runs at any larger step. A needless cut is harmless, as both sides move alike.
constexpr std::int64_t least_break = second / 20;

}  // namespace

void Timeline::add(const AVStream& stream, const AVPacket& packet) {
    Track& track = tracks_[stream.index];
    track.is_sound = stream.codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
    track.byte = std::max(track.byte, packet.pos);
    const std::int64_t number = track.packets++;
    const std::int64_t stamp = packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts;
    if (stamp == AV_NOPTS_VALUE) {
        return;
    }
    const std::int64_t decoded = microseconds(stamp, stream.time_base);
    const std::int64_t duration = microseconds(packet.duration, stream.time_base);
    const std::int64_t shown = packet.pts != AV_NOPTS_VALUE
                                   ? microseconds(packet.pts, stream.time_base)
                                   : decoded + track.delay;
    const bool breaks = stream.index == leader_
                            ? leader_jumps(track, decoded)
                            : !track.is_sound || std::abs(decoded - track.next) > least_break;
    if (track.runs.empty() || breaks) {
        track.runs.push_back(
            {.first_packet = number, .first_byte = track.byte, .begin = shown, .end = shown});
        track.delay = shown - decoded;
    }
    Run& run = track.runs.back();
    run.last_byte = track.byte;
    run.begin = std::min(run.begin, shown);
    run.end = std::max(run.end, shown + duration);
    track.last = decoded;
    track.next = decoded + duration;
}

bool Timeline::leader_jumps(const Track& leader, std::int64_t time) const {
    if (time <= leader.last) {
        return leader.next - time > least_jump_back;
    }
    // The sound may play on under a still picture.
    const auto bridges = [&](const auto& entry) {
        const Track& track = entry.second;
        return track.is_sound && !track.runs.empty() &&
               track.runs.back().begin < leader.next + second &&
               track.runs.back().end > time - (least_jump_ahead / 2);
    };
    return jumps_ahead_ && time - leader.next > least_jump_ahead &&
           std::ranges::none_of(tracks_, bridges);
}

const Timeline::Run* Timeline::part_of(const Run& run) const {
    // Streams are stored a little ahead of each other, so a short run may lie in the wrong part.
    const std::vector<Run>& parts = tracks_.at(leader_).runs;
    const auto around = std::prev(std::ranges::upper_bound(parts.begin() + 1, parts.end(),
                                                           (run.first_byte + run.last_byte) / 2, {},
                                                           &Run::first_byte));
    const std::int64_t index = around - parts.begin();
    for (const std::int64_t reach : {second, least_jump_ahead}) {
        for (const std::int64_t i : {index, index - 1, index + 1}) {
            if (i >= 0 && i < std::ssize(parts) && run.begin < parts[i].end + reach &&
                run.end > parts[i].begin - reach) {
                return &parts[i];
            }
        }
    }
    return nullptr;
}

void Timeline::place_parts() {
    std::multimap<const Run*, std::pair<int, const Run*>> members;
    for (const auto& [stream, track] : tracks_) {
        if (stream == leader_ || track.is_sound) {
            for (const Run& run : track.runs) {
                members.emplace(stream == leader_ ? &run : part_of(run), std::pair(stream, &run));
            }
        }
    }
    std::map<int, std::int64_t> ends;  // Of what each stream has so far.
    for (Run& part : tracks_.at(leader_).runs) {
        const auto [first, last] = members.equal_range(&part);
        part.shift = INT64_MIN;
        for (auto member = first; member != last; ++member) {
            const auto& [stream, run] = member->second;
            part.shift = std::max(part.shift, ends[stream] - run->begin);
        }
        for (auto member = first; member != last; ++member) {
            const auto& [stream, run] = member->second;
            ends[stream] = std::max(ends[stream], run->end + part.shift);
        }
    }
}

void Timeline::settle() {
    const std::vector<Run>& parts = tracks_[leader_].runs;
    if (parts.empty()) {
        return;
    }
    place_parts();
    origin_ = -parts.front().shift;
    jumps_ = std::ssize(parts) - 1;
    for (auto& [stream, track] : tracks_) {
        if (stream == leader_) {
            continue;
        }
        std::int64_t end = 0;
        for (Run& run : track.runs) {
            const Run* const part = part_of(run);
            run.shift = part != nullptr ? part->shift : end - run.begin;
            end = run.end + run.shift;
        }
    }
}

std::int64_t Timeline::shift(int stream, std::int64_t packet) const {
    const auto track = tracks_.find(stream);
    if (track == tracks_.end() || track->second.runs.empty()) {
        return -origin_;
    }
    const std::vector<Run>& runs = track->second.runs;
    return std::prev(std::ranges::upper_bound(runs.begin() + 1, runs.end(), packet, {},
                                              &Run::first_packet))
        ->shift;
}

}  // namespace windrow::detail::video
