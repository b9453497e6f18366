// Matroska gives each packet its time. Players of MP4 and AVI play one packet after another, so
// there a gap or an overlap would put all later sound out of step. AVI has no start time, either.
#include <algorithm>
#include <cstdlib>

#include "core/interrupt.hpp"
#include "io/video/track.hpp"

namespace windrow::detail::video {
namespace {

/// 0 unless the size or the codec tells. A packet's own duration may be rounded.
int samples_in(const AVPacket& packet, const AVStream& stream) {
    return av_get_audio_frame_duration2(stream.codecpar, packet.size);
}

std::int64_t duration_of(const AVPacket& packet, const AVStream& stream) {
    const int samples = samples_in(packet, stream);
    return samples > 0 ? microseconds(samples, {1, stream.codecpar->sample_rate})
                       : microseconds(packet.duration, stream.time_base);
}

/// Whether most of a packet lies before time 0, as those that only warm up a decoder do.
bool is_lead_in(const AVPacket& packet, const AVStream& stream) {
    return packet.pts != AV_NOPTS_VALUE &&
           microseconds(packet.pts, stream.time_base) + (duration_of(packet, stream) / 2) < 0;
}

/// How far a stream's packets are from their times, if they are played one after another.
class Drift {
public:
    Drift(const AVStream& stream, bool from_zero) : stream_(stream), from_zero_(from_zero) {}

    void add(const AVPacket& packet) {
        if (from_zero_ && samples_ == 0 && is_lead_in(packet, stream_)) {
            return;
        }
        const AVRational per_sample{1, stream_.codecpar->sample_rate};
        const int counted = samples_in(packet, stream_);
        is_counted_ = is_counted_ && counted > 0;
        if (packet.pts != AV_NOPTS_VALUE) {
            const std::int64_t lag = microseconds(packet.pts, stream_.time_base) -
                                     microseconds(samples_, per_sample) - allowed_;
            // Durations that were rounded to a millisecond add up to a drift that is not there.
            constexpr std::int64_t rounding = 2000;
            if ((samples_ == 0 && !from_zero_) ||
                (counted == 0 && std::abs(lag - lag_) < rounding)) {
                allowed_ += lag - lag_;
            } else {
                lag_ = lag;
            }
            worst_ = std::max(worst_, std::abs(lag_));
        }
        samples_ +=
            counted > 0 ? counted : av_rescale_q(packet.duration, stream_.time_base, per_sample);
    }

    [[nodiscard]] bool is_small() const { return worst_ <= sound_slack; }
    [[nodiscard]] bool is_counted() const { return is_counted_; }

private:
    const AVStream& stream_;
    bool from_zero_;
    bool is_counted_ = true;
    std::int64_t samples_ = 0;
    std::int64_t allowed_ = 0;
    std::int64_t lag_ = 0;
    std::int64_t worst_ = 0;
};

/// The samples before time 0, with which a decoder warms up. MP4 only implies their number, and
/// Matroska would delay the whole file by them unless it is told.
int priming_samples(AVStream& stream) {
    const AVIndexEntry* const first = avformat_index_get_entry(&stream, 0);
    if (stream.codecpar->initial_padding > 0 || first == nullptr || first->timestamp >= 0) {
        return stream.codecpar->initial_padding;
    }
    return static_cast<int>(
        av_rescale_q(-first->timestamp, stream.time_base, {1, stream.codecpar->sample_rate}));
}

class CopiedSound final : public Track {
public:
    CopiedSound(Container& container, AVStream& source)
        : container_(container), source_(source), stream_(container.add_copy(source)) {
        stream_.codecpar->initial_padding = priming_samples(source);
    }

    void write(AVPacket& packet) override {
        container_.is("avi") ? write_counted(packet) : write_timed(packet);
    }

private:
    void write_counted(AVPacket& packet) {
        if (next_ > 0 || !is_lead_in(packet, source_)) {
            packet.pts = packet.dts = next_;
            packet.duration = samples_in(packet, source_);
            next_ += packet.duration;
            container_.write(packet, {1, source_.codecpar->sample_rate}, stream_);
        }
    }

    void write_timed(AVPacket& packet) {
        packet.pts = packet.dts = packet.pts != AV_NOPTS_VALUE ? packet.pts : next_;
        if (last_ && microseconds(*last_ - packet.pts, source_.time_base) > sound_slack) {
            container_.notes().add("its sound goes back in time, and what overlaps was left out");
            return;
        }
        last_ = std::max(packet.pts, last_.value_or(packet.pts));
        next_ = packet.pts + in_units(duration_of(packet, source_), source_.time_base);
        container_.write(packet, source_.time_base, stream_);
    }

    Container& container_;
    const AVStream& source_;
    AVStream& stream_;
    std::optional<std::int64_t> last_;
    std::int64_t next_ = 0;
};

std::map<int, Drift> measure_drift(const Container& container, Demuxer& source,
                                   const std::set<int>& streams) {
    const bool avi = container.is("avi");
    // What was in step in one MP4 is so in another.
    const bool mp4 = (container.is("mp4") || container.is("mov")) &&
                     !std::string_view(source.file().iformat->name).starts_with("mov");
    std::map<int, Drift> drifts;
    if ((avi || mp4) && !streams.empty()) {
        for (const int index : streams) {
            drifts.try_emplace(index, *source.streams()[index], avi);
        }
        source.start(streams);
        while (const Packet packet = source.read()) {
            poll_interrupt();
            drifts.at(packet->stream_index).add(*packet);
        }
    }
    return drifts;
}

}  // namespace

Tracks sound_tracks(Container& container, Demuxer& source, const std::vector<AVStream*>& streams) {
    std::set<int> held;
    for (const AVStream* const stream : streams) {
        if (stream->codecpar->sample_rate > 0 && !source.changes_setup(*stream) &&
            container.can_copy(*stream)) {
            held.insert(stream->index);
        }
    }
    const std::map<int, Drift> drifts = measure_drift(container, source, held);
    Tracks tracks;
    for (AVStream* const stream : streams) {
        const std::string codec = avcodec_get_name(stream->codecpar->codec_id);
        const auto drift = drifts.find(stream->index);
        std::unique_ptr<Track>& track = tracks[stream->index];
        if (source.changes_setup(*stream)) {
            track = encoded_sound(container, *stream,
                                  "cannot hold " + codec + " audio that changes its format");
        } else if (!held.contains(stream->index) ||
                   (container.is("avi") && !drift->second.is_counted())) {
            track = encoded_sound(container, *stream, "cannot hold this " + codec + " audio");
        } else if (drift != drifts.end() && !drift->second.is_small()) {
            track = encoded_sound(
                container, *stream,
                "cannot keep " + codec + " audio in step that starts late or has gaps");
        } else {
            track = std::make_unique<CopiedSound>(container, *stream);
        }
    }
    return tracks;
}

}  // namespace windrow::detail::video
