#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <windrow/video.hpp>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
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

inline AVRational to_rational(Fraction value) { return {value.numerator, value.denominator}; }
inline Fraction to_fraction(AVRational value) { return {value.num, value.den}; }

}  // namespace windrow::detail::video
