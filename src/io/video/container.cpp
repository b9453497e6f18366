#include "io/video/container.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "io/extensions.hpp"

namespace windrow::detail::video {
namespace {

const char* muxer_for(const std::filesystem::path& path, const std::string& context) {
    const auto found =
        std::ranges::find(video_containers, extension_of(path), &VideoContainer::extension);
    if (found == video_containers.end()) {
        fail(ErrorCode::unsupported, context,
             ": a video goes to .mp4, .m4v, .mov, .mkv, .webm or .avi");
    }
    return found->muxer;
}

}  // namespace

void Container::Closer::operator()(AVFormatContext* output) const {
    avio_closep(&output->pb);
    avformat_free_context(output);
}

Container::Container(const std::filesystem::path& path)
    : path_(path), context_("cannot write " + path.string()), pending_(path) {
    silence_log();
    const std::string url = file_url(pending_.temporary_path());
    AVFormatContext* output = nullptr;
    check(avformat_alloc_output_context2(&output, nullptr, muxer_for(path, context_), url.c_str()),
          context_);
    output_.reset(output);
    check(avio_open(&output->pb, url.c_str(), AVIO_FLAG_WRITE), context_);
}

bool Container::can_copy(const AVStream& source) const {
    if (!holds(format(), source.codecpar->codec_id)) {
        return false;
    }
    // A muxer has further wishes, such as for the sample rate, which only trying shows.
    Container trial(path_);
    trial.add_copy(source);
    return avformat_write_header(&trial.file(), nullptr) >= 0;
}

AVStream& Container::add_stream() { return *allocated(avformat_new_stream(&file(), nullptr)); }

AVStream& Container::add_copy(const AVStream& source) {
    AVStream& stream = add_stream();
    check(avcodec_parameters_copy(stream.codecpar, source.codecpar), context_);
    check(av_dict_copy(&stream.metadata, source.metadata, 0), context_);
    stream.codecpar->codec_tag = 0;  // Tags differ between containers.
    stream.time_base = source.time_base;
    stream.disposition = source.disposition;
    // MP4 finds that it needs a layout only at the end, and QuickTime takes none for mono.
    if (AVChannelLayout& layout = stream.codecpar->ch_layout;
        layout.order == AV_CHANNEL_ORDER_UNSPEC && layout.nb_channels > 0 &&
        (layout.nb_channels <= 2 || is("mp4"))) {
        av_channel_layout_default(&layout, layout.nb_channels);
    }
    return stream;
}

AVStream& Container::add_encoded(const AVCodecContext& encoder, const AVStream* source) {
    AVStream& stream = add_stream();
    check(avcodec_parameters_from_context(stream.codecpar, &encoder), context_);
    stream.time_base = encoder.time_base;
    if (source != nullptr) {
        stream.disposition = source->disposition;
        for (const char* const key : {"language", "title"}) {
            if (const std::string value = tag_of(source->metadata, key); !value.empty()) {
                check(av_dict_set(&stream.metadata, key, value.c_str(), 0), context_);
            }
        }
    }
    return stream;
}

void Container::start(int ticks_per_second) {
    for (const AVDictionaryEntry* tag = nullptr;
         (tag = av_dict_iterate(file().metadata, tag)) != nullptr;) {
        tag_names_.emplace_back(tag->key);
    }
    // For MP4: the index first, so that it plays while it downloads, and a start time that is not
    // rounded to a millisecond.
    Dictionary options({{"movflags", "+faststart+write_colr"},
                        {"movie_timescale", std::to_string(std::max(ticks_per_second, 1000))}});
    check(avformat_write_header(&file(), options.address()), context_);
}

void Container::write(AVPacket& packet, AVRational time_base, const AVStream& stream) {
    av_packet_rescale_ts(&packet, time_base, stream.time_base);
    // Muxers refuse a time that goes back, and most of them one that stands still.
    if (packet.dts != AV_NOPTS_VALUE) {
        const auto [last, is_first] = last_times_.try_emplace(stream.index, packet.dts);
        const int least_step = (format().flags & AVFMT_TS_NONSTRICT) != 0 ? 0 : 1;
        packet.dts = last->second =
            std::max(packet.dts, last->second + (is_first ? 0 : least_step));
        packet.pts = std::max(packet.pts, packet.dts);
    }
    packet.stream_index = stream.index;
    packet.pos = -1;
    check(av_interleaved_write_frame(&file(), &packet), context_);
}

/// Each container has its own few tags, and FFmpeg passes over the others in silence.
void Container::note_lost_tags() {
    AVFormatContext* opened = nullptr;
    if (tag_names_.empty() || avformat_open_input(&opened, file().url, nullptr, nullptr) < 0) {
        return;
    }
    const File written(opened);
    std::erase_if(tag_names_, [&written](const std::string& name) {
        const auto has_it = [&name](const auto* part) {
            return av_dict_get(part->metadata, name.c_str(), nullptr, 0) != nullptr;
        };
        return has_it(written.get()) || std::ranges::any_of(streams_of(*written), has_it);
    });
    if (!tag_names_.empty()) {
        notes_.add(name(),
                   " has no place for these tags, which were left out: ", listed(tag_names_));
    }
}

void Container::commit() {
    check(av_write_trailer(&file()), context_);
    check(avio_closep(&file().pb), context_);
    note_lost_tags();
    pending_.commit();
}

}  // namespace windrow::detail::video
