#include "io/video/demuxer.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <fstream>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"

namespace windrow::detail::video {
namespace {

/// Containers that hold their own frames. Playlists, scripts and numbered pictures are not here.
constexpr const char* containers =
    "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,yuv4mpegpipe,ivf,nut,mxf";

/// One of Matroska's numbers of varying length. -1 stands for "unknown".
std::int64_t read_ebml_size(std::istream& file) {
    const auto first = static_cast<std::uint8_t>(file.get());
    const int length = std::min(std::countl_zero(first) + 1, 8);
    std::int64_t value = first & (0xff >> length);
    for (int i = 1; i < length; ++i) {
        value = (value << 8) | (file.get() & 0xff);
    }
    return value == (std::int64_t{1} << (7 * length)) - 1 ? -1 : value;
}

/// Where the segment ends, which follows the file's header. 0 for a live recording.
std::int64_t matroska_end(std::istream& file) {
    constexpr int id_bytes = 4;
    file.seekg(id_bytes);
    file.seekg(read_ebml_size(file) + id_bytes, std::ios::cur);
    const std::int64_t size = read_ebml_size(file);
    return file && size >= 0 ? static_cast<std::int64_t>(file.tellg()) + size : 0;
}

/// Where the first RIFF chunk ends. 0 for a file that was streamed.
std::int64_t avi_end(std::istream& file) {
    file.seekg(4);
    std::int64_t size = 0;
    for (int i = 0; i < 4; ++i) {
        size |= std::int64_t{file.get() & 0xff} << (8 * i);
    }
    return size == 0xffffffff ? 0 : size + 8;
}

/// Where the last packet that the index lists ends.
std::int64_t indexed_end(AVStream& stream) {
    const int count = avformat_index_get_entries_count(&stream);
    const AVIndexEntry* const last =
        count > 0 ? avformat_index_get_entry(&stream, count - 1) : nullptr;
    return last != nullptr ? last->pos + last->size : 0;
}

}  // namespace

Demuxer::Demuxer(const std::filesystem::path& path, std::int64_t max_pixels)
    : context_(path.string()) {
    silence_log();
    std::error_code trouble;
    if (!std::filesystem::is_regular_file(path, trouble)) {
        fail(ErrorCode::io, context_, ": ", trouble ? trouble.message() : "it is not a file");
    }
    Dictionary options({{"protocol_whitelist", "file"}, {"format_whitelist", containers}});
    AVFormatContext* opened = nullptr;
    const int status =
        avformat_open_input(&opened, file_url(path).c_str(), nullptr, options.address());
    if (status == AVERROR(EINVAL)) {
        fail(ErrorCode::unsupported, context_,
             ": it is not a video file of a known kind, and playlists are refused");
    }
    const bool malformed = status == AVERROR_INVALIDDATA || status == AVERROR_EOF;
    check(status, malformed ? context_ + ": it is damaged, truncated or no video" : context_);
    file_.reset(opened);
    require_whole(path);
    find_stream_details(max_pixels);
}

/// FFmpeg takes a cut between two packets for the end of the stream, and in Matroska any cut.
void Demuxer::require_whole(const std::filesystem::path& path) const {
    const std::string_view kind = file_->iformat->name;
    std::ifstream bytes(path, std::ios::binary);
    const std::int64_t size = avio_size(file_->pb);
    std::int64_t promised = 0;
    std::int64_t unit = 0;
    if (kind.starts_with("matroska")) {
        promised = matroska_end(bytes);
    } else if (kind == "avi") {
        promised = avi_end(bytes);
    } else if (av_opt_get_int(file_.get(), "ts_packetsize", AV_OPT_SEARCH_CHILDREN, &unit) >= 0 &&
               unit > 0) {
        promised = round_up(size, unit);
    }
    for (AVStream* const stream : streams()) {
        promised = std::max(promised, indexed_end(*stream));
    }
    if (promised > size) {
        fail(ErrorCode::io, context_, ": it is truncated, to ", size, " of ", promised, " bytes");
    }
}

void Demuxer::find_stream_details(std::int64_t max_pixels) {
    std::vector<AVDictionary*> options(file_->nb_streams, nullptr);
    for (AVDictionary*& entries : options) {
        av_dict_set_int(&entries, "max_pixels", std::min<std::int64_t>(max_pixels, INT_MAX), 0);
    }
    const int status = avformat_find_stream_info(file_.get(), options.data());
    for (AVDictionary*& entries : options) {
        av_dict_free(&entries);
    }
    check(status, context_);
}

Packet Demuxer::read() {
    Packet packet(allocated(av_packet_alloc()));
    while (true) {
        const int status = av_read_frame(file_.get(), packet.get());
        if (status == AVERROR_EOF) {
            check(file_->pb->error, context_);
            // Y4M has nothing after its last frame, and FFmpeg drops part of one in silence.
            if (std::string_view(file_->iformat->name) == "yuv4mpegpipe" &&
                read_to_ < avio_size(file_->pb)) {
                fail(ErrorCode::io, context_, ": it is truncated within a frame");
            }
            return nullptr;
        }
        check(status, context_ + ": it is damaged or truncated");
        read_to_ = packet->pos + packet->size;
        if (streams()[packet->stream_index]->discard != AVDISCARD_ALL) {
            break;
        }
        av_packet_unref(packet.get());
    }
    if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0) {
        fail(ErrorCode::io, context_, ": it is damaged or truncated near byte ", packet->pos);
    }
    return packet;
}

}  // namespace windrow::detail::video
