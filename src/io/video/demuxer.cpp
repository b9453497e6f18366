#include "io/video/demuxer.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <iomanip>

#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "io/video/file_checks.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
}

namespace windrow::detail::video {
namespace {

/// Containers that hold their own frames. Playlists, scripts and numbered pictures are not here.
constexpr const char* containers =
    "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,yuv4mpegpipe,ivf,nut,mxf,dv";

bool is_kind(const AVFormatContext& file, std::string_view kind) {
    return file.iformat->name == kind;
}

[[noreturn]] void fail_near(const std::string& context, std::int64_t byte) {
    fail(ErrorCode::io, context, ": it is damaged or truncated near byte ", byte);
}

/// A transport stream numbers its packets, and FFmpeg marks one as corrupt where the count breaks.
/// It breaks where whole files were joined, too. There a key frame comes at once.
class Breaks {
public:
    Breaks(const AVStream* video, const std::string& context) : video_(video), context_(context) {}

    void add(const AVPacket& packet) {
        const bool marked = (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
        found_ = found_ || marked;
        byte_ = std::max(byte_, packet.pos);
        if (video_ == nullptr || packet.stream_index != video_->index) {
            is_open_[packet.stream_index] = marked;
            return;
        }
        bool& open = is_open_[packet.stream_index];
        frames_since_ = open ? frames_since_ + 1 : 0;
        open = marked || (open && (packet.flags & AV_PKT_FLAG_KEY) == 0);
        if (open && !marked && frames_since_ > parser_delay) {
            fail_near(context_, byte_);
        }
    }

    /// Returns whether there were any.
    [[nodiscard]] bool finish() const {
        if (std::ranges::any_of(is_open_, [](const auto& entry) { return entry.second; })) {
            fail_near(context_, byte_);
        }
        return found_;
    }

private:
    /// The frames by which the mark may come early.
    static constexpr int parser_delay = 2;

    const AVStream* video_;
    const std::string& context_;
    std::map<int, bool> is_open_;
    int frames_since_ = 0;
    std::int64_t byte_ = 0;
    bool found_ = false;
};

/// FFmpeg takes the header of an FLV that was joined on for a tag of 5 MB, and stops in silence if
/// fewer are left. Goes past the first such header after the tag at `byte`, if there is one.
bool enter_joined_flv(AVIOContext& bytes, std::int64_t byte) {
    constexpr int header_bytes = 13;
    constexpr int bytes_around_data = 15;
    while (byte + header_bytes < avio_size(&bytes) && avio_seek(&bytes, byte, SEEK_SET) >= 0) {
        const unsigned type_and_size = avio_rb32(&bytes);
        if (type_and_size == MKBETAG('F', 'L', 'V', 1)) {
            return avio_seek(&bytes, byte + header_bytes, SEEK_SET) >= 0;
        }
        byte += bytes_around_data + (type_and_size & 0xffffff);
    }
    return false;
}

/// Finds sound whose codec is set up anew midway, as where a broadcast's AAC goes to surround.
class SoundSetups {
public:
    /// Whether a packet has another setup than the first of its stream.
    bool differs(const AVStream& stream, const AVPacket& packet) {
        const AVCodecParameters& coded = *stream.codecpar;
        if (coded.codec_type != AVMEDIA_TYPE_AUDIO) {
            return false;
        }
        std::size_t size = 0;
        if (const std::uint8_t* const setup =
                av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size)) {
            return !std::ranges::equal(std::span(setup, size),
                                       std::span(coded.extradata, coded.extradata_size));
        }
        constexpr std::array framed{AV_CODEC_ID_AAC, AV_CODEC_ID_AC3, AV_CODEC_ID_EAC3,
                                    AV_CODEC_ID_MP2, AV_CODEC_ID_MP3};
        const bool has_header = std::ranges::count(framed, coded.codec_id) > 0 && packet.size >= 4;
        const std::uint32_t setup = has_header ? setup_in(AV_RB32(packet.data)) : 0;
        return setup != 0 && first_.try_emplace(stream.index, setup).first->second != setup;
    }

private:
    /// The bits of a frame's header that name the codec, and for AAC its profile, sample rate and
    /// channels, since a copy drops its headers. 0 if it is no header.
    static std::uint32_t setup_in(std::uint32_t header) {
        constexpr std::uint32_t aac = 0xfff00000;
        constexpr std::uint32_t mpeg = 0xffe00000;
        constexpr std::uint32_t ac3 = 0x0b770000;
        if ((header & 0xfff60000) == aac) {
            return aac | (header & 0xfdc0);
        }
        if ((header & mpeg) == mpeg) {
            return mpeg;
        }
        return (header & 0xffff0000) == ac3 ? ac3 : 0;
    }

    std::map<int, std::uint32_t> first_;
};

}  // namespace

Demuxer::Demuxer(const std::filesystem::path& path, std::int64_t max_pixels)
    : path_(path), context_(path.string()), max_pixels_(max_pixels) {
    silence_log();
    std::error_code trouble;
    if (!std::filesystem::is_regular_file(path, trouble)) {
        fail(ErrorCode::io, context_, ": ", trouble ? trouble.message() : "it is not a file");
    }
    check_y4m_size(path, max_pixels);
    opened_.push_back(open());
    streams_.assign(streams_of(file()).begin(), streams_of(file()).end());
    const int best = av_find_best_stream(&file(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
    if (best >= 0 && !is_cover(*streams_[best])) {
        video_ = streams_[best];
        check_frame_size(video_->codecpar->width, video_->codecpar->height, max_pixels, context_);
        check_parsed_size(*video_);
    }
    if (is_broadcast() || is_open_ended_matroska(file(), path)) {
        survey();
    } else {
        origin_ = steady_origin();
    }
}

/// A decoder that refuses a frame forgets its size, but a parser knows it.
void Demuxer::check_parsed_size(const AVStream& stream) const {
    if (const AVCodecParserContext* const parser = av_stream_get_parser(&stream)) {
        check_frame_size(parser->width, parser->height, max_pixels_, context_);
    }
}

File Demuxer::open() const {
    Dictionary options({{"protocol_whitelist", "file"}, {"format_whitelist", containers}});
    AVFormatContext* opened = nullptr;
    int status = avformat_open_input(&opened, file_url(path_).c_str(), nullptr, options.address());
    if (status == AVERROR(EINVAL)) {
        fail(ErrorCode::unsupported, context_,
             ": it is not a video file of a known kind, and playlists are refused");
    }
    const bool malformed = status == AVERROR_INVALIDDATA || status == AVERROR_EOF;
    check(status, malformed ? context_ + ": it is damaged, truncated or no video" : context_);
    File file(opened);
    for (const AVStream* const stream : streams_of(*file)) {
        if (!is_cover(*stream)) {
            check_frame_size(stream->codecpar->width, stream->codecpar->height, max_pixels_,
                             context_);
        }
    }
    require_whole(*file, path_);

    std::vector<AVDictionary*> limits(file->nb_streams, nullptr);
    for (AVDictionary*& entries : limits) {
        av_dict_set_int(&entries, "max_pixels", std::min<std::int64_t>(max_pixels_, INT_MAX), 0);
    }
    status = avformat_find_stream_info(file.get(), limits.data());
    for (AVDictionary*& entries : limits) {
        av_dict_free(&entries);
    }
    check(status, context_);
    return file;
}

bool Demuxer::is_broadcast() const {
    return (file().iformat->flags & AVFMT_TS_DISCONT) != 0 || is_kind(file(), "flv");
}

bool Demuxer::is_of_other_program(const AVStream& stream) const {
    if (video_ == nullptr || file().nb_programs < 2) {
        return false;
    }
    const AVProgram* const ours = av_find_program_from_stream(&file(), nullptr, video_->index);
    return ours != nullptr &&
           std::count(ours->stream_index, ours->stream_index + ours->nb_stream_indexes,
                      static_cast<unsigned>(stream.index)) == 0;
}

bool Demuxer::is_empty(const AVStream& stream) const {
    return timeline_ && !timeline_->has_packets(stream.index);
}

/// A start within the first second is left alone: codecs' delays cause such.
std::int64_t Demuxer::steady_origin() const {
    std::int64_t first = INT64_MAX;
    for (const AVStream* const stream : streams_) {
        if ((stream == video_ || stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO) &&
            stream->start_time != AV_NOPTS_VALUE) {
            first = std::min(first, microseconds(stream->start_time, stream->time_base));
        }
    }
    const bool video_is_early =
        video_ != nullptr && video_->start_time != AV_NOPTS_VALUE && video_->start_time < 0;
    return video_is_early || (first >= second && first != INT64_MAX) ? first : 0;
}

void Demuxer::survey() {
    const int leader = video_ != nullptr
                           ? video_->index
                           : av_find_best_stream(&file(), AVMEDIA_TYPE_AUDIO, -1, -1, nullptr, 0);
    Timeline timeline(leader, is_broadcast());
    Breaks breaks(video_, context_);
    SoundSetups setups;
    AVFormatContext& pass = *opened_.emplace_back(open());
    while (const Packet packet = read_stored(pass)) {
        poll_interrupt();
        const AVStream& stream = *pass.streams[packet->stream_index];
        if (!is_of_other_program(stream) && stream.codecpar->codec_type != AVMEDIA_TYPE_DATA) {
            timeline.add(stream, *packet);
            breaks.add(*packet);
            if (setups.differs(stream, *packet)) {
                changing_.insert(stream.index);
            }
        }
    }
    has_breaks_ = breaks.finish();
    timeline.settle();
    origin_ = timeline.origin();
    timeline_ = std::move(timeline);

    streams_.resize(std::max<std::size_t>(streams_.size(), pass.nb_streams));
    for (AVStream* const stream : streams_of(pass)) {
        AVStream*& known = streams_[stream->index];
        if (known == nullptr ||
            known->codecpar->sample_rate < std::min(stream->codecpar->sample_rate, 1)) {
            known = stream;
        }
    }
}

void Demuxer::add_notes(Notes& notes) const {
    if (std::abs(origin_) >= second) {
        notes.add("its clock started at ", std::fixed, std::setprecision(1),
                  static_cast<double>(origin_) / second, " s, and was moved to start at 0");
    }
    if (timeline_ && timeline_->jumps() > 0) {
        notes.add("its clock jumps in ", counted(timeline_->jumps(), "place"),
                  ", where the parts were joined end to end");
    } else if (has_breaks_) {
        notes.add("the count of its packets breaks, as where files were joined or some were lost");
    }
}

void Demuxer::start(std::set<int> wanted) {
    reading_ = reading_ == nullptr ? &file() : opened_.emplace_back(open()).get();
    wanted_ = std::move(wanted);
    packets_read_.clear();
    last_start_ = 0;
    if (!timeline_) {  // That counts packets, so they must come exactly as in the survey.
        for (AVStream* const stream : streams_of(*reading_)) {
            stream->discard = wanted_.contains(stream->index) ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
        }
    }
}

Packet Demuxer::read_stored(AVFormatContext& file) {
    Packet packet(allocated(av_packet_alloc()));
    int status = av_read_frame(&file, packet.get());
    while (status == AVERROR_EOF && is_kind(file, "flv") && last_start_ > 0 &&
           enter_joined_flv(*file.pb, last_start_)) {
        last_start_ = avio_tell(file.pb);
        status = av_read_frame(&file, packet.get());
    }
    if (status == AVERROR_EOF) {
        check(file.pb->error, context_);
        // Y4M has nothing after its last frame, and FFmpeg drops part of one in silence.
        if (is_kind(file, "yuv4mpegpipe") && read_to_ < avio_size(file.pb)) {
            fail(ErrorCode::io, context_, ": it is truncated within a frame");
        }
        return nullptr;
    }
    check(status, context_ + ": it is damaged or truncated");
    read_to_ = packet->pos + packet->size;
    last_start_ = std::max(last_start_, packet->pos);
    if (video_ != nullptr && packet->stream_index == video_->index) {
        check_parsed_size(*file.streams[video_->index]);
    }
    return packet;
}

Packet Demuxer::read() {
    Packet packet = wanted_.empty() ? nullptr : read_stored(*reading_);
    while (packet && !wanted_.contains(packet->stream_index)) {
        packet = read_stored(*reading_);
    }
    if (!packet) {
        return nullptr;
    }
    if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0 && !is_kind(file(), "mpegts")) {
        fail_near(context_, packet->pos);
    }
    packet->flags &= ~AV_PKT_FLAG_CORRUPT;
    const int stream = packet->stream_index;
    const std::int64_t shift =
        in_units(timeline_ ? timeline_->shift(stream, packets_read_[stream]++) : -origin_,
                 streams_[stream]->time_base);
    for (std::int64_t* const time : {&packet->pts, &packet->dts}) {
        *time = *time == AV_NOPTS_VALUE ? *time : av_sat_add64(*time, shift);
    }
    return packet;
}

}  // namespace windrow::detail::video
