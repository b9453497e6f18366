#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <windrow/video.hpp>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

// FFmpeg's objects with owners, and its error codes as exceptions.
namespace windrow::detail::video {

template <auto release>
struct Releaser {
    template <class T>
    void operator()(T* object) const {
        release(&object);
    }
};

using Codec = std::unique_ptr<AVCodecContext, Releaser<avcodec_free_context>>;
using File = std::unique_ptr<AVFormatContext, Releaser<avformat_close_input>>;
using Frame = std::unique_ptr<AVFrame, Releaser<av_frame_free>>;
using Packet = std::unique_ptr<AVPacket, Releaser<av_packet_free>>;
using Scaler = std::unique_ptr<SwsContext, Releaser<sws_free_context>>;

template <class T>
T* allocated(T* object) {
    if (object == nullptr) {
        throw std::bad_alloc();
    }
    return object;
}

/// Options for a call that takes out those it knows.
class Dictionary {
public:
    explicit Dictionary(const std::map<std::string, std::string>& entries);
    Dictionary(const Dictionary&) = delete;
    Dictionary& operator=(const Dictionary&) = delete;
    ~Dictionary() { av_dict_free(&entries_); }

    AVDictionary** address() { return &entries_; }
    [[nodiscard]] bool has(const std::string& key) const;

private:
    AVDictionary* entries_ = nullptr;
};

/// Throws for a negative status, with FFmpeg's words in brackets after `context`.
void check(int status, std::string_view context);
std::string describe(int status);

/// A name that FFmpeg takes for a local file, whatever colons or patterns it has.
std::string file_url(const std::filesystem::path& path);

/// Unless the application has chosen a level of its own.
void silence_log();

bool holds(const AVOutputFormat& container, AVCodecID codec);

/// The matrix that players take for frames of this size, if none is named.
AVColorSpace matrix_or_usual(AVColorSpace matrix, std::int64_t width, std::int64_t height);

/// What a codec takes, or nothing if it takes any.
template <class T>
std::span<const T> supported(const AVCodec& codec, AVCodecConfig what) {
    const void* list = nullptr;
    int count = 0;
    avcodec_get_supported_config(nullptr, &codec, what, 0, &list, &count);
    return {static_cast<const T*>(list), static_cast<std::size_t>(count)};
}

/// Null if this FFmpeg has none that opens.
Codec open_decoder_for(const AVStream& stream);

/// Gives `take` each packet that is ready after `frame`. Null drains the encoder.
void encode(AVCodecContext& encoder, const AVFrame* frame, std::string_view context,
            const std::function<void(AVPacket&)>& take);

inline std::span<AVStream*> streams_of(const AVFormatContext& file) {
    return {file.streams, file.nb_streams};
}

inline bool is_cover(const AVStream& stream) {
    return (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
}

/// Empty if there is no such tag.
std::string tag_of(const AVDictionary* tags, const char* key);

/// In the microseconds that times of different streams are compared in.
inline constexpr std::int64_t second = AV_TIME_BASE;

inline std::int64_t microseconds(std::int64_t time, AVRational time_base) {
    return av_rescale_q(time, time_base, AV_TIME_BASE_Q);
}

inline std::int64_t in_units(std::int64_t microseconds, AVRational time_base) {
    return av_rescale_q(microseconds, AV_TIME_BASE_Q, time_base);
}

inline AVRational to_rational(Fraction value) { return {value.numerator, value.denominator}; }
inline Fraction to_fraction(AVRational value) { return {value.num, value.den}; }

}  // namespace windrow::detail::video
