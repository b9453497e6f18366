#include "io/video/companions.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

namespace windrow::detail::video {
namespace {

/// Whether a stream of data only serves what is carried over in another way, or the disc's menus.
bool is_bookkeeping(const AVStream& stream, const AVFormatContext& file) {
    const AVCodecParameters& coded = *stream.codecpar;
    return coded.codec_id == AV_CODEC_ID_DVD_NAV || coded.codec_tag == MKTAG('t', 'm', 'c', 'd') ||
           (coded.codec_id == AV_CODEC_ID_BIN_DATA && file.nb_chapters > 0);
}

}  // namespace

Companions::Companions(Container& container, const std::filesystem::path& source, bool with_sound)
    : container_(container), source_(source, std::numeric_limits<std::int64_t>::max()) {
    std::vector<AVStream*> sounds;
    std::vector<const AVStream*> others;
    for (AVStream* const stream : source_.streams()) {
        const AVMediaType type = stream->codecpar->codec_type;
        const bool has_packets = type == AVMEDIA_TYPE_AUDIO || type == AVMEDIA_TYPE_SUBTITLE ||
                                 (type == AVMEDIA_TYPE_VIDEO && !is_cover(*stream));
        if (source_.is_of_other_program(*stream)) {
            container.notes().add("it has several programmes, of which only one was used");
        } else if (stream == source_.video() || (has_packets && source_.is_empty(*stream))) {
            continue;
        } else if (type != AVMEDIA_TYPE_AUDIO) {
            others.push_back(stream);
        } else if (with_sound) {
            sounds.push_back(stream);
        }
    }
    tracks_ = sound_tracks(container, source_, sounds);
    has_sound_ = !sounds.empty();
    // Matroska's attachments are no tracks, and must come after them.
    std::ranges::stable_partition(others, [](const AVStream* stream) {
        return stream->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE;
    });
    for (const AVStream* const stream : others) {
        add_other_stream(*stream);
    }
    add_chapters();
    add_tags();

    std::set<int> wanted;
    std::erase_if(tracks_, [](const auto& entry) { return !entry.second; });
    for (const auto& [index, track] : tracks_) {
        wanted.insert(index);
    }
    source_.start(wanted);
    next_ = source_.read();
}

void Companions::add_other_stream(const AVStream& stream) {
    const AVMediaType type = stream.codecpar->codec_type;
    if (type == AVMEDIA_TYPE_SUBTITLE) {
        tracks_[stream.index] = subtitle_track(container_, stream);
    } else if (type == AVMEDIA_TYPE_ATTACHMENT && container_.is("matroska")) {
        container_.add_copy(stream);
    } else if (type == AVMEDIA_TYPE_ATTACHMENT) {
        container_.notes().add(container_.name(),
                               " cannot hold attachments, such as fonts, so they were left out");
    } else if (is_cover(stream)) {
        add_cover(stream);
    } else if (type == AVMEDIA_TYPE_VIDEO) {
        container_.notes().add("it has several video streams, of which only one was used");
    } else if (!is_bookkeeping(stream, source_.file())) {
        const AVCodecID id = stream.codecpar->codec_id;
        container_.notes().add("its stream of ",
                               id == AV_CODEC_ID_NONE ? "unknown" : avcodec_get_name(id),
                               " data was left out");
    }
}

void Companions::add_cover(const AVStream& stream) {
    const AVPacket& picture = stream.attached_pic;
    const AVCodecID id = stream.codecpar->codec_id;
    const bool is_usual = (id == AV_CODEC_ID_MJPEG || id == AV_CODEC_ID_PNG) && picture.size > 0;
    if (is_usual && container_.is("mp4") && stream.codecpar->width > 0) {
        covers_.emplace_back(allocated(av_packet_clone(&picture)), &container_.add_copy(stream));
    } else if (is_usual && container_.is("matroska")) {
        AVStream& file = container_.add_stream();
        file.codecpar->codec_type = AVMEDIA_TYPE_ATTACHMENT;
        file.codecpar->extradata = static_cast<std::uint8_t*>(
            allocated(av_mallocz(picture.size + AV_INPUT_BUFFER_PADDING_SIZE)));
        file.codecpar->extradata_size = picture.size;
        std::memcpy(file.codecpar->extradata, picture.data, picture.size);
        const bool png = id == AV_CODEC_ID_PNG;
        av_dict_set(&file.metadata, "filename", png ? "cover.png" : "cover.jpg", 0);
        av_dict_set(&file.metadata, "mimetype", png ? "image/png" : "image/jpeg", 0);
        check(av_dict_copy(&file.metadata, stream.metadata, 0), container_.context());
    } else {
        container_.notes().add(container_.name(),
                               " cannot hold its cover picture, which was left out");
    }
}

void Companions::add_chapters() {
    const std::span chapters(source_.file().chapters, source_.file().nb_chapters);
    if (chapters.empty()) {
        return;
    }
    if (container_.is("avi")) {
        container_.notes().add(container_.name(), " cannot hold chapters, so they were left out");
        return;
    }
    // A program that moves a file's clock may leave its chapters counting from the start.
    const bool on_the_clock =
        microseconds(chapters.front()->start, chapters.front()->time_base) + second >=
        source_.origin();
    AVFormatContext& file = container_.file();
    file.chapters =
        static_cast<AVChapter**>(allocated(av_calloc(chapters.size(), sizeof(AVChapter*))));
    for (const AVChapter* const chapter : chapters) {
        auto* const copy = static_cast<AVChapter*>(allocated(av_mallocz(sizeof(AVChapter))));
        file.chapters[file.nb_chapters++] = copy;
        const std::int64_t origin =
            on_the_clock ? in_units(source_.origin(), chapter->time_base) : 0;
        copy->id = chapter->id;
        copy->time_base = chapter->time_base;
        copy->start = std::max<std::int64_t>(av_sat_sub64(chapter->start, origin), 0);
        copy->end = std::max(av_sat_sub64(chapter->end, origin), copy->start);
        check(av_dict_copy(&copy->metadata, chapter->metadata, 0), container_.context());
    }
}

void Companions::add_tags() {
    AVDictionary*& tags = container_.file().metadata;
    check(av_dict_copy(&tags, source_.file().metadata, 0), container_.context());
    // These are about the old file, and not its content.
    for (const char* const key :
         {"encoder", "software", "major_brand", "minor_version", "compatible_brands", "duration"}) {
        av_dict_set(&tags, key, nullptr, 0);
    }
    if (const AVStream* const video = source_.video()) {
        if (const std::string timecode = tag_of(video->metadata, "timecode"); !timecode.empty()) {
            av_dict_set(&tags, "timecode", timecode.c_str(), 0);
        }
        for (const char* const key : {"language", "title"}) {
            if (const std::string value = tag_of(video->metadata, key); !value.empty()) {
                av_dict_set(&container_.file().streams[0]->metadata, key, value.c_str(), 0);
            }
        }
    }
}

void Companions::write_until(std::int64_t time) {
    for (const auto& [picture, stream] : std::exchange(covers_, {})) {
        picture->pts = picture->dts = 0;
        container_.write(*picture, stream->time_base, *stream);
    }
    for (; next_; next_ = source_.read()) {
        const AVStream& stream = *source_.streams()[next_->stream_index];
        if (next_->dts != AV_NOPTS_VALUE && microseconds(next_->dts, stream.time_base) > time) {
            return;
        }
        tracks_.at(stream.index)->write(*next_);
    }
}

void Companions::finish() {
    write_until(std::numeric_limits<std::int64_t>::max());
    for (const auto& [index, track] : tracks_) {
        track->finish();
    }
}

}  // namespace windrow::detail::video
