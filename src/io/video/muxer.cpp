#include "io/video/muxer.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "io/extensions.hpp"

namespace windrow::detail::video {
namespace {

const char* container_for(const std::filesystem::path& path, const std::string& context) {
    const auto found =
        std::ranges::find(video_containers, extension_of(path), &VideoContainer::extension);
    if (found == video_containers.end()) {
        fail(ErrorCode::unsupported, context,
             ": a video goes to .mp4, .m4v, .mov, .mkv, .webm or .avi");
    }
    return found->muxer;
}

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

}  // namespace

void Muxer::Closer::operator()(AVFormatContext* output) const {
    avio_closep(&output->pb);
    avformat_free_context(output);
}

Muxer::Muxer(const std::filesystem::path& path, const std::filesystem::path& audio_from)
    : context_("cannot write " + path.string()), file_(path) {
    silence_log();
    const std::string url = file_url(file_.temporary_path());
    AVFormatContext* output = nullptr;
    check(avformat_alloc_output_context2(&output, nullptr, container_for(path, context_),
                                         url.c_str()),
          context_);
    output_.reset(output);
    check(avio_open(&output->pb, url.c_str(), AVIO_FLAG_WRITE), context_);
    video_ = allocated(avformat_new_stream(output, nullptr));
    if (!audio_from.empty()) {
        audio_ = std::make_unique<Demuxer>(audio_from, VideoReadOptions{}.max_pixels);
        add_audio_streams();
    }
}

void Muxer::add_audio_streams() {
    for (AVStream* const source : audio_->streams()) {
        const AVCodecParameters& coded = *source->codecpar;
        // A broadcast may announce a stream of which it has nothing.
        if (coded.codec_type != AVMEDIA_TYPE_AUDIO || coded.sample_rate == 0) {
            source->discard = AVDISCARD_ALL;
            continue;
        }
        if (!holds(container(), coded.codec_id)) {
            fail(ErrorCode::unsupported, context_,
                 ": its container cannot hold the audio, which is ",
                 avcodec_get_name(coded.codec_id), "; try .mkv");
        }
        AVStream* const copy = allocated(avformat_new_stream(output_.get(), nullptr));
        check(avcodec_parameters_copy(copy->codecpar, &coded), context_);
        check(av_dict_copy(&copy->metadata, source->metadata, 0), context_);
        copy->codecpar->codec_tag = 0;  // Tags differ between containers.
        copy->codecpar->initial_padding = priming_samples(*source);
        copy->time_base = source->time_base;
        copy->disposition = source->disposition;
        audio_streams_[source->index] = copy;
    }
    if (!audio_streams_.empty()) {
        next_audio_ = audio_->read();
    }
}

void Muxer::start(const AVCodecContext& encoder) {
    check(avcodec_parameters_from_context(video_->codecpar, &encoder), context_);
    video_->time_base = encoder.time_base;
    video_->avg_frame_rate = encoder.framerate;
    video_->sample_aspect_ratio = encoder.sample_aspect_ratio;
    // For MP4: the index first, so that it plays while it downloads, and a start time that is not
    // rounded to a millisecond.
    Dictionary options(
        {{"movflags", "+faststart+write_colr"},
         {"movie_timescale", std::to_string(std::max(encoder.time_base.den, 1000))}});
    check(avformat_write_header(output_.get(), options.address()), context_);
}

void Muxer::write(AVPacket& packet, AVRational time_base) {
    copy_audio(av_rescale_q(packet.pts, time_base, AV_TIME_BASE_Q));
    av_packet_rescale_ts(&packet, time_base, video_->time_base);
    packet.stream_index = video_->index;
    check(av_interleaved_write_frame(output_.get(), &packet), context_);
}

void Muxer::copy_audio(std::int64_t until) {
    for (; next_audio_; next_audio_ = audio_->read()) {
        AVPacket& packet = *next_audio_;
        const auto found = audio_streams_.find(packet.stream_index);
        if (found == audio_streams_.end()) {
            continue;  // A stream that began after the file's header.
        }
        const AVRational time_base = audio_->streams()[packet.stream_index]->time_base;
        if (packet.dts != AV_NOPTS_VALUE &&
            av_rescale_q(packet.dts, time_base, AV_TIME_BASE_Q) > until) {
            return;
        }
        av_packet_rescale_ts(&packet, time_base, found->second->time_base);
        packet.stream_index = found->second->index;
        packet.pos = -1;
        check(av_interleaved_write_frame(output_.get(), &packet), context_ + " with this audio");
    }
}

void Muxer::finish() {
    copy_audio(std::numeric_limits<std::int64_t>::max());
    check(av_write_trailer(output_.get()), context_);
    check(avio_closep(&output_->pb), context_);
    file_.commit();
}

}  // namespace windrow::detail::video
