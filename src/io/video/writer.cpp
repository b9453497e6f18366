#include <algorithm>
#include <thread>
#include <windrow/video.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "io/video/encoder.hpp"
#include "io/video/muxer.hpp"
#include "io/video/pictures.hpp"
#include "io/video/queue.hpp"

namespace windrow {

using namespace detail;
using namespace detail::video;

class VideoWriter::State {
public:
    State(const std::filesystem::path& path, const VideoWriteOptions& options)
        : options_(options),
          muxer_(path, options.audio_from),
          converter_(options.threads, muxer_.context()) {
        check_encoder_options(muxer_.container(), options, muxer_.context());
        thread_ = std::thread([this] { work(); });
    }

    ~State() {
        pictures_.abandon();
        if (thread_.joinable()) {
            thread_.join();
        }
    }

    void write(const Image& image, std::int64_t timestamp, std::int64_t duration) {
        require(thread_.joinable(), "VideoWriter: it has finished");
        require(static_cast<bool>(image), "VideoWriter: there is no frame");
        require(image.dtype() != DType::f32, "VideoWriter: a frame must be u8 or u16, got f32");
        require(duration >= 0, "VideoWriter: duration must be at least 0, got ", duration);
        const std::string kind =
            concat(image.width(), "x", image.height(), "x", image.channels(), " ", image.dtype());
        if (encoder_) {
            require(kind == first_kind_, "VideoWriter: a frame must be like the first, ",
                    first_kind_, ", got ", kind);
            require(timestamp > last_timestamp_,
                    "VideoWriter: a timestamp must be above the last, ", last_timestamp_, ", got ",
                    timestamp);
        }

        // A copy, since the caller's image may borrow memory that is soon gone.
        Image copy = empty_image(Device::cpu({.threads = options_.threads}), image.width(),
                                 image.height(), image.channels(), image.dtype());
        const Array samples = to_array(copy);
        to_array(image).read_bytes(
            {host_bytes(samples), static_cast<std::size_t>(capacity_bytes(samples))});

        if (!encoder_) {
            encoder_ = open_encoder(muxer_.container(), image, options_, muxer_.context());
            first_kind_ = kind;
        }
        last_timestamp_ = timestamp;
        pictures_.push({std::move(copy), timestamp, duration});
    }

    void finish() {
        require(thread_.joinable(), "VideoWriter: it has finished");
        require(encoder_ != nullptr, "VideoWriter: a video must have at least one frame");
        pictures_.close();
        thread_.join();
        pictures_.rethrow_fault();
        encode(nullptr);
        muxer_.finish();
    }

private:
    struct Picture {
        Image image;
        std::int64_t timestamp;
        std::int64_t duration;
    };

    void work() {
        try {
            while (const std::optional<Picture> picture = pictures_.pop()) {
                if (!last_encoded_) {
                    muxer_.start(*encoder_);
                }
                encode(prepare(*picture).get());
            }
        } catch (...) {
            pictures_.close(std::current_exception());
        }
    }

    Frame prepare(const Picture& picture) {
        const bool keeps_alpha =
            (av_pix_fmt_desc_get(encoder_->pix_fmt)->flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
        if (picture.image.has_alpha() && !keeps_alpha) {
            flatten_on_white(picture.image);
        }
        Frame frame = converter_.to_frame(picture.image, *encoder_);

        const AVRational given = to_rational(options_.format.time_base);
        const AVRational wanted = encoder_->time_base;
        frame->pts = av_rescale_q(picture.timestamp, given, wanted);
        // A coarser time base may put two frames at one time, and neither may be lost.
        frame->pts = last_encoded_ ? std::max(frame->pts, *last_encoded_ + 1) : frame->pts;
        last_encoded_ = frame->pts;
        frame->duration = picture.duration > 0
                              ? av_rescale_q(picture.duration, given, wanted)
                              : av_rescale_q(1, av_inv_q(encoder_->framerate), wanted);
        return frame;
    }

    /// Null drains the encoder.
    void encode(const AVFrame* frame) {
        check(avcodec_send_frame(encoder_.get(), frame), muxer_.context());
        const Packet packet(allocated(av_packet_alloc()));
        while (true) {
            const int status = avcodec_receive_packet(encoder_.get(), packet.get());
            if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) {
                return;
            }
            check(status, muxer_.context());
            muxer_.write(*packet, encoder_->time_base);
        }
    }

    VideoWriteOptions options_;
    // The caller's thread sets these up, and then leaves them to the other until it has ended.
    Muxer muxer_;
    Converter converter_;
    Codec encoder_;
    std::optional<std::int64_t> last_encoded_;

    std::string first_kind_;
    std::int64_t last_timestamp_ = 0;
    Queue<Picture> pictures_;
    std::thread thread_;
};

VideoWriter::VideoWriter(const std::filesystem::path& path, const VideoWriteOptions& options)
    : state_(std::make_unique<State>(path, options)) {}

VideoWriter::VideoWriter(VideoWriter&&) noexcept = default;
VideoWriter& VideoWriter::operator=(VideoWriter&&) noexcept = default;
VideoWriter::~VideoWriter() = default;

void VideoWriter::write(const Image& image, std::int64_t timestamp, std::int64_t duration) {
    state_->write(image, timestamp, duration);
}

void VideoWriter::finish() { state_->finish(); }

}  // namespace windrow
