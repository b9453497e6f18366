#include <algorithm>

#include "io/video/track.hpp"

namespace windrow::detail::video {
namespace {

/// Gives a packet one time, which is not before 0. Returns false if it has none.
bool set_time(AVPacket& packet) {
    const std::int64_t time = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
    if (time == AV_NOPTS_VALUE) {
        return false;
    }
    packet.duration = std::max<std::int64_t>(packet.duration + std::min<std::int64_t>(time, 0), 0);
    packet.pts = packet.dts = std::max<std::int64_t>(time, 0);
    return true;
}

constexpr const char* unreadable = "some of its subtitles cannot be read, and were left out";

class CopiedSubtitles final : public Track {
public:
    CopiedSubtitles(Container& container, const AVStream& source)
        : container_(container),
          time_base_(source.time_base),
          stream_(container.add_copy(source)) {}

    void write(AVPacket& packet) override {
        if (set_time(packet)) {
            container_.write(packet, time_base_, stream_);
        } else {
            container_.notes().add(unreadable);
        }
    }

private:
    Container& container_;
    AVRational time_base_;
    const AVStream& stream_;
};

class ConvertedSubtitles final : public Track {
public:
    ConvertedSubtitles(Container& container, const AVStream& source, Codec decoder, Codec encoder)
        : container_(container),
          decoder_(std::move(decoder)),
          encoder_(std::move(encoder)),
          stream_(container.add_encoded(*encoder_, &source)) {}

    void write(AVPacket& packet) override {
        AVSubtitle cue{};
        const std::unique_ptr<AVSubtitle, decltype(&avsubtitle_free)> owner(&cue, avsubtitle_free);
        int found = 0;
        if (!set_time(packet) ||
            avcodec_decode_subtitle2(decoder_.get(), &cue, &found, &packet) < 0) {
            container_.notes().add(unreadable);
        } else if (found != 0 && cue.num_rects > 0) {  // MP4 has empty ones between the others.
            write(cue, packet);
        }
    }

private:
    void write(const AVSubtitle& cue, const AVPacket& stored) {
        const Packet packet(allocated(av_packet_alloc()));
        // Markup may be longer in the new kind.
        check(av_new_packet(packet.get(), (8 * stored.size) + 4096), container_.context());
        const int size = avcodec_encode_subtitle(encoder_.get(), packet->data, packet->size, &cue);
        if (size < 0) {
            container_.notes().add(unreadable);
            return;
        }
        if (size == 0) {
            return;
        }
        if (encoder_->codec_id == AV_CODEC_ID_MOV_TEXT && stored.pts < shown_until_) {
            container_.notes().add(container_.name(),
                                   " shows one subtitle at a time, so some were cut short");
        }
        shown_until_ = stored.pts + stored.duration;
        av_shrink_packet(packet.get(), size);
        packet->pts = packet->dts = stored.pts;
        packet->duration = stored.duration;
        packet->flags = AV_PKT_FLAG_KEY;
        container_.write(*packet, decoder_->pkt_timebase, stream_);
    }

    Container& container_;
    Codec decoder_;
    Codec encoder_;
    const AVStream& stream_;
    std::int64_t shown_until_ = 0;
};

/// Null if the container holds no text.
Codec open_text_encoder(const Container& container, const AVCodecContext& decoder) {
    for (const AVCodecID id : {AV_CODEC_ID_ASS, AV_CODEC_ID_MOV_TEXT, AV_CODEC_ID_WEBVTT}) {
        const AVCodec* const codec = avcodec_find_encoder(id);
        if (codec == nullptr || !holds(container.format(), id) ||
            decoder.subtitle_header == nullptr) {
            continue;
        }
        Codec encoder(allocated(avcodec_alloc_context3(codec)));
        encoder->time_base = {1, 1000};
        // The styles. Their text ends in a zero, which the size does not count.
        encoder->subtitle_header = static_cast<std::uint8_t*>(
            allocated(av_memdup(decoder.subtitle_header, decoder.subtitle_header_size + 1)));
        encoder->subtitle_header_size = decoder.subtitle_header_size;
        if (avcodec_open2(encoder.get(), codec, nullptr) >= 0) {
            return encoder;
        }
    }
    return nullptr;
}

}  // namespace

std::unique_ptr<Track> subtitle_track(Container& container, const AVStream& source) {
    if (container.can_copy(source)) {
        return std::make_unique<CopiedSubtitles>(container, source);
    }
    const std::string refusal =
        concat(container.name(), " cannot hold ", avcodec_get_name(source.codecpar->codec_id),
               " subtitles, so they were ");
    Codec decoder = open_decoder_for(source);
    const bool is_text =
        decoder && (decoder->codec_descriptor->props & AV_CODEC_PROP_TEXT_SUB) != 0;
    Codec encoder = is_text ? open_text_encoder(container, *decoder) : nullptr;
    if (!encoder) {
        container.notes().add(refusal, "left out");
        return nullptr;
    }
    container.notes().add(refusal, "converted to ", avcodec_get_name(encoder->codec_id),
                          ", which may change their style");
    return std::make_unique<ConvertedSubtitles>(container, source, std::move(decoder),
                                                std::move(encoder));
}

}  // namespace windrow::detail::video
