#include "io/video/ffmpeg.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/fail.hpp"

namespace windrow::detail::video {

Dictionary::Dictionary(const std::map<std::string, std::string>& entries) {
    for (const auto& [key, value] : entries) {
        if (av_dict_set(&entries_, key.c_str(), value.c_str(), 0) < 0) {
            av_dict_free(&entries_);
            throw std::bad_alloc();
        }
    }
}

bool Dictionary::has(const std::string& key) const {
    return av_dict_get(entries_, key.c_str(), nullptr, 0) != nullptr;
}

std::string describe(int status) {
    std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
    av_strerror(status, text.data(), text.size());
    return text.data();
}

void check(int status, std::string_view context) {
    if (status < 0) {
        fail(status == AVERROR(ENOMEM) ? ErrorCode::out_of_memory : ErrorCode::io, context, " (",
             describe(status), ")");
    }
}

std::string file_url(const std::filesystem::path& path) {
    const std::u8string name = path.u8string();
    return "file:" + std::string(name.begin(), name.end());
}

void silence_log() {
    static std::once_flag once;
    std::call_once(once, [] {
        if (av_log_get_level() == AV_LOG_INFO) {
            av_log_set_level(AV_LOG_QUIET);
        }
    });
}

bool holds(const AVOutputFormat& container, AVCodecID codec) {
    // QuickTime shares its table with MP4, and refuses these only when the header is written.
    constexpr std::array mp4_only{AV_CODEC_ID_VP9, AV_CODEC_ID_AV1, AV_CODEC_ID_OPUS,
                                  AV_CODEC_ID_FLAC};
    if (std::string_view(container.name) == "mov" && std::ranges::count(mp4_only, codec) > 0) {
        return false;
    }
    return avformat_query_codec(&container, codec, FF_COMPLIANCE_NORMAL) == 1;
}

Codec open_decoder_for(const AVStream& stream) {
    const AVCodec* const kind = avcodec_find_decoder(stream.codecpar->codec_id);
    if (kind == nullptr) {
        return nullptr;
    }
    Codec decoder(allocated(avcodec_alloc_context3(kind)));
    decoder->pkt_timebase = stream.time_base;
    if (avcodec_parameters_to_context(decoder.get(), stream.codecpar) < 0 ||
        avcodec_open2(decoder.get(), kind, nullptr) < 0) {
        return nullptr;
    }
    return decoder;
}

void encode(AVCodecContext& encoder, const AVFrame* frame, std::string_view context,
            const std::function<void(AVPacket&)>& take) {
    check(avcodec_send_frame(&encoder, frame), context);
    const Packet packet(allocated(av_packet_alloc()));
    while (true) {
        const int status = avcodec_receive_packet(&encoder, packet.get());
        if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) {
            return;
        }
        check(status, context);
        take(*packet);
    }
}

std::string tag_of(const AVDictionary* tags, const char* key) {
    const AVDictionaryEntry* const tag = av_dict_get(tags, key, nullptr, 0);
    return tag != nullptr ? tag->value : "";
}

AVColorSpace matrix_or_usual(AVColorSpace matrix, std::int64_t width, std::int64_t height) {
    if (matrix != AVCOL_SPC_UNSPECIFIED && matrix != AVCOL_SPC_RESERVED) {
        return matrix;
    }
    // The same for a frame that is turned on its side.
    const bool high_definition = std::max(width, height) >= 1280 || std::min(width, height) > 576;
    return high_definition ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
}

}  // namespace windrow::detail::video
