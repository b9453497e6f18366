#include <algorithm>
#include <cstdlib>
#include <vector>

#include "io/video/track.hpp"

extern "C" {
#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>
}

namespace windrow::detail::video {
namespace {

/// Generous, since the sound has been through one lossy codec already.
constexpr std::int64_t bits_per_second_and_channel = 96'000;
/// For codecs that take any number.
constexpr int usual_frame_samples = 1024;
constexpr int usual_sample_rate = 48'000;
/// One wrong time must not fill the disk.
constexpr std::int64_t longest_gap_hours = 6;

struct Choice {
    const char* encoder;
    AVSampleFormat samples;
};

/// What is lossless stays so where players expect that. PCM is what every player of AVI keeps in
/// step.
std::vector<Choice> choices_for(const Container& container, const AVCodecContext& decoder) {
    const int kind = decoder.codec_descriptor->props;
    const bool lossless = (kind & AV_CODEC_PROP_LOSSLESS) != 0 && (kind & AV_CODEC_PROP_LOSSY) == 0;
    const bool deep = lossless && av_get_bytes_per_sample(decoder.sample_fmt) > 2;
    const Choice pcm =
        deep ? Choice{"pcm_s24le", AV_SAMPLE_FMT_S32} : Choice{"pcm_s16le", AV_SAMPLE_FMT_S16};
    if (container.is("webm")) {
        return {{"libopus", AV_SAMPLE_FMT_FLT}, {"libvorbis", AV_SAMPLE_FMT_FLTP}};
    }
    if (lossless && container.is("matroska")) {
        return {{"flac", pcm.samples}, pcm};
    }
    if (container.is("avi") || (lossless && container.is("mov"))) {
        return {pcm};
    }
    return {{"aac", AV_SAMPLE_FMT_FLTP}};
}

AVChannelLayout usual_layout(int channels) {
    AVChannelLayout layout{};
    av_channel_layout_default(&layout, channels);
    return layout;
}

/// The source's own first, and then those that it can be mixed to.
std::vector<AVChannelLayout> layouts_for(const AVChannelLayout& source) {
    AVChannelLayout own = usual_layout(source.nb_channels > 0 ? source.nb_channels : 2);
    if (source.order == AV_CHANNEL_ORDER_NATIVE) {
        // Codecs differ on whether the surround pair of 5.1 is called side or back.
        constexpr std::uint64_t side = AV_CH_SIDE_LEFT | AV_CH_SIDE_RIGHT;
        constexpr std::uint64_t back = AV_CH_BACK_LEFT | AV_CH_BACK_RIGHT;
        own = source;
        own.u.mask ^= (own.u.mask & (side | back)) == side ? side | back : 0;
    }
    return {own, usual_layout(std::min(own.nb_channels, 6)), usual_layout(2)};
}

/// The lowest that is not below the source's, or else the highest.
int sample_rate_for(const AVCodec& codec, int source) {
    const std::span<const int> rates = supported<int>(codec, AV_CODEC_CONFIG_SAMPLE_RATE);
    const int wanted = source > 0 ? source : usual_sample_rate;
    return rates.empty() ? wanted : std::ranges::min(rates, {}, [wanted](int rate) {
        return std::pair(rate < wanted, std::abs(rate - wanted));
    });
}

Codec try_encoder(const Container& container, const Choice& choice, const AVChannelLayout& layout,
                  int source_rate) {
    const AVCodec* const codec = avcodec_find_encoder_by_name(choice.encoder);
    if (codec == nullptr) {
        return nullptr;
    }
    Codec encoder(allocated(avcodec_alloc_context3(codec)));
    encoder->sample_fmt = choice.samples;
    encoder->sample_rate = sample_rate_for(*codec, source_rate);
    encoder->time_base = {1, encoder->sample_rate};
    encoder->ch_layout = layout;
    encoder->bit_rate = bits_per_second_and_channel * layout.nb_channels;
    if ((container.format().flags & AVFMT_GLOBALHEADER) != 0) {
        encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    }
    return avcodec_open2(encoder.get(), codec, nullptr) >= 0 ? std::move(encoder) : nullptr;
}

class EncodedSound final : public Track {
public:
    EncodedSound(Container& container, const AVStream& source, Codec decoder, Codec encoder)
        : container_(container),
          decoder_(std::move(decoder)),
          encoder_(std::move(encoder)),
          stream_(container.add_encoded(*encoder_, &source)),
          stated_rate_(source.codecpar->sample_rate),
          frame_samples_(encoder_->frame_size > 0 ? encoder_->frame_size : usual_frame_samples),
          resampler_(allocated(swr_alloc())),
          waiting_(allocated(av_audio_fifo_alloc(encoder_->sample_fmt, channels(), frame_samples_)),
                   av_audio_fifo_free) {}

    void write(AVPacket& packet) override { decode(&packet); }

    void finish() override {
        decode(nullptr);
        drain_resampler();
        send_waiting(1);
        send(nullptr);
    }

private:
    [[nodiscard]] int channels() const { return encoder_->ch_layout.nb_channels; }

    /// With no memory for 0 samples.
    [[nodiscard]] Frame new_frame(int samples) const {
        Frame frame(allocated(av_frame_alloc()));
        frame->format = encoder_->sample_fmt;
        frame->sample_rate = encoder_->sample_rate;
        frame->ch_layout = encoder_->ch_layout;
        frame->nb_samples = samples;
        check(samples > 0 ? av_frame_get_buffer(frame.get(), 0) : 0, container_.context());
        return frame;
    }

    void decode(const AVPacket* packet) {
        const Frame frame(allocated(av_frame_alloc()));
        int status = avcodec_send_packet(decoder_.get(), packet);
        while (status >= 0 && (status = avcodec_receive_frame(decoder_.get(), frame.get())) >= 0) {
            // Packets that are stored together share one place and one time. FFmpeg works out the
            // times of all but the first from the stream's sample rate, even once that has changed.
            if (packet != nullptr && packet->pos < 0 && frame->sample_rate != stated_rate_) {
                frame->best_effort_timestamp = AV_NOPTS_VALUE;
            }
            place(*frame);
        }
        // A broadcast may start in the middle of a packet.
        if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) {
            container_.notes().add("some of its sound cannot be decoded, and became silence");
        }
    }

    /// Fills a gap before the frame with silence, or cuts off what overlaps.
    void place(AVFrame& frame) {
        if (frame.ch_layout.order == AV_CHANNEL_ORDER_UNSPEC) {
            frame.ch_layout = usual_layout(frame.ch_layout.nb_channels);
        }
        std::int64_t gap = 0;
        if (frame.best_effort_timestamp != AV_NOPTS_VALUE) {
            gap = av_rescale_q(frame.best_effort_timestamp, decoder_->pkt_timebase,
                               encoder_->time_base) -
                  (sent_ + av_audio_fifo_size(waiting_.get()) + samples_in_resampler());
        }
        if (in_step_ && microseconds(std::abs(gap), encoder_->time_base) <= sound_slack) {
            gap = 0;
        }
        if (gap / encoder_->sample_rate > longest_gap_hours * 3600) {
            fail(ErrorCode::unsupported, container_.context(),
                 ": a gap in the sound may last at most ", longest_gap_hours, " hours, got ",
                 gap / encoder_->sample_rate, " s");
        }
        if (in_step_ && gap < 0) {
            container_.notes().add("its sound goes back in time, and what overlaps was left out");
        }
        for (; gap > 0; gap -= std::min<std::int64_t>(gap, frame_samples_)) {
            add(*silence(static_cast<int>(std::min<std::int64_t>(gap, frame_samples_))), 0);
        }
        const Frame converted = convert(frame);
        in_step_ = -gap <= converted->nb_samples;
        if (in_step_) {
            add(*converted, static_cast<int>(-gap));
        }
    }

    [[nodiscard]] Frame silence(int samples) const {
        Frame frame = new_frame(samples);
        av_samples_set_silence(frame->extended_data, 0, samples, channels(), encoder_->sample_fmt);
        return frame;
    }

    [[nodiscard]] bool has_resampler() const { return swr_is_initialized(resampler_.get()) != 0; }

    [[nodiscard]] std::int64_t samples_in_resampler() const {
        return has_resampler() ? swr_get_delay(resampler_.get(), encoder_->sample_rate) : 0;
    }

    /// A broadcast goes from stereo to surround and back between its programmes.
    Frame convert(const AVFrame& frame) {
        Frame converted = new_frame(0);
        int status = swr_convert_frame(resampler_.get(), converted.get(), &frame);
        if (status == AVERROR_INPUT_CHANGED) {
            drain_resampler();
            swr_close(resampler_.get());
            status = swr_convert_frame(resampler_.get(), converted.get(), &frame);
        }
        check(status, container_.context() + " with this sound");
        if (frame.ch_layout.nb_channels > channels()) {
            container_.notes().add("sound of ", frame.ch_layout.nb_channels,
                                   " channels was mixed down to ", channels());
        }
        return converted;
    }

    void drain_resampler() {
        if (samples_in_resampler() > 0) {
            const Frame rest = new_frame(0);
            check(swr_convert_frame(resampler_.get(), rest.get(), nullptr), container_.context());
            add(*rest, 0);
        }
    }

    void add(const AVFrame& frame, int skipped) {
        const int count = frame.nb_samples - skipped;
        if (count > 0) {
            av_samples_copy(frame.extended_data, frame.extended_data, 0, skipped, count, channels(),
                            encoder_->sample_fmt);
            check(av_audio_fifo_write(waiting_.get(), planes_of(frame), count),
                  container_.context());
            send_waiting(frame_samples_);
        }
    }

    static void* const* planes_of(const AVFrame& frame) {
        return reinterpret_cast<void* const*>(frame.extended_data);
    }

    void send_waiting(int least) {
        while (av_audio_fifo_size(waiting_.get()) >= least) {
            const Frame frame =
                new_frame(std::min(av_audio_fifo_size(waiting_.get()), frame_samples_));
            av_audio_fifo_read(waiting_.get(), planes_of(*frame), frame->nb_samples);
            frame->pts = sent_;
            sent_ += frame->nb_samples;
            send(frame.get());
        }
    }

    void send(const AVFrame* frame) {
        encode(*encoder_, frame, container_.context(), [this](AVPacket& packet) {
            container_.write(packet, encoder_->time_base, stream_);
        });
    }

    Container& container_;
    Codec decoder_;
    Codec encoder_;
    AVStream& stream_;
    int stated_rate_;
    int frame_samples_;
    std::unique_ptr<SwrContext, Releaser<swr_free>> resampler_;
    std::unique_ptr<AVAudioFifo, decltype(&av_audio_fifo_free)> waiting_;
    std::int64_t sent_ = 0;
    bool in_step_ = false;
};

}  // namespace

std::unique_ptr<Track> encoded_sound(Container& container, const AVStream& source,
                                     const std::string& reason) {
    Codec decoder = open_decoder_for(source);
    const AVCodecParameters& coded = *source.codecpar;
    for (const AVChannelLayout& layout : layouts_for(coded.ch_layout)) {
        for (const Choice& choice :
             decoder ? choices_for(container, *decoder) : std::vector<Choice>()) {
            if (Codec encoder = try_encoder(container, choice, layout, coded.sample_rate)) {
                container.notes().add(container.name(), " ", reason,
                                      ", so the sound was encoded again as ",
                                      avcodec_get_name(encoder->codec_id),
                                      encoder->sample_rate < coded.sample_rate
                                          ? concat(" at ", encoder->sample_rate, " Hz")
                                          : "");
                return std::make_unique<EncodedSound>(container, source, std::move(decoder),
                                                      std::move(encoder));
            }
        }
    }
    container.notes().add(container.name(), " ", reason, ", and this FFmpeg cannot ",
                          decoder ? "encode" : "decode", " it, so that sound was left out");
    return nullptr;
}

}  // namespace windrow::detail::video
