#include <algorithm>
#include <future>
#include <thread>
#include <windrow/video.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "core/pictures.hpp"
#include "io/video/companions.hpp"
#include "io/video/encoder.hpp"
#include "io/video/file_checks.hpp"
#include "io/video/pictures.hpp"
#include "io/video/queue.hpp"

namespace windrow {

using namespace detail;
using namespace detail::video;

class VideoWriter::State {
public:
    State(const std::filesystem::path& path, const VideoWriteOptions& options)
        : options_(options),
          container_(path),
          stream_(container_.add_stream()),
          converter_(options.threads, container_.context()) {
        check_encoder_options(container_.format(), options, container_.context());
        if (!options.audio_from.empty()) {
            companions_.emplace(container_, options.audio_from, !options.drop_audio);
        }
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
        require_picture("VideoWriter", image);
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
        check_frame_size(image.width(), image.height(), INT64_MAX, container_.context());

        // A copy, since the caller's image may borrow memory that is soon gone.
        Image copy = empty_image(Device::cpu({.threads = options_.threads}), image.width(),
                                 image.height(), image.channels(), image.dtype());
        const Array samples = to_array(copy);
        to_array(image).read_bytes(
            {host_bytes(samples), static_cast<std::size_t>(capacity_bytes(samples))});

        if (!encoder_) {
            encoder_ = open_encoder(container_.format(), image, options_, container_.context());
            note_encoder_losses(container_, *encoder_, image, options_);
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
        encode_frame(nullptr);
        if (companions_) {
            companions_->finish();
        }
        container_.commit();
    }

    [[nodiscard]] std::vector<std::string> notes() { return container_.notes().all(); }

private:
    struct Picture {
        Image image;
        std::int64_t timestamp;
        std::int64_t duration;
    };

    /// Converts each frame while the one before is encoded, which can take as long.
    void work() {
        try {
            std::future<void> encoding = std::async(std::launch::deferred, [] {});
            while (const std::optional<Picture> picture = pictures_.pop()) {
                if (!last_encoded_) {
                    start();
                }
                if (const std::optional<std::int64_t> time = time_for(*picture)) {
                    Frame frame = prepare(*picture, *time);
                    encoding.get();
                    encoding = std::async(std::launch::async, [this, frame = std::move(frame)] {
                        encode_frame(frame.get());
                    });
                }
            }
            encoding.get();
        } catch (...) {
            pictures_.close(std::current_exception());
        }
    }

    void start() {
        check(avcodec_parameters_from_context(stream_.codecpar, encoder_.get()),
              container_.context());
        stream_.time_base = encoder_->time_base;
        stream_.avg_frame_rate = encoder_->framerate;
        stream_.sample_aspect_ratio = encoder_->sample_aspect_ratio;
        container_.start(encoder_->time_base.den);
    }

    /// In the encoder's time base, which for AVI is one frame. None if the frame must be left out.
    std::optional<std::int64_t> time_for(const Picture& picture) {
        const AVRational given = to_rational(options_.format.time_base);
        const std::int64_t nearest = av_rescale_q(picture.timestamp, given, encoder_->time_base);
        const std::int64_t time = last_encoded_ ? std::max(nearest, *last_encoded_ + 1) : nearest;
        if (time > nearest + 1 && companions_ && companions_->has_sound()) {
            container_.notes().add(container_.name(),
                                   " has a steady frame rate, so frames that come "
                                   "faster were left out, to stay in step with the sound");
            return std::nullopt;
        }
        const std::int64_t moved =
            microseconds(time, encoder_->time_base) - microseconds(picture.timestamp, given);
        if (std::abs(moved) > second / 500) {
            container_.notes().add(
                container_.name(),
                " has a steady frame rate, to which the frames' times were rounded");
        }
        constexpr std::int64_t longest_avi_pause = 60'000;  // FFmpeg's.
        if (container_.is("avi") && time - last_encoded_.value_or(0) > longest_avi_pause) {
            fail(ErrorCode::unsupported, container_.context(), ": .avi holds a pause of at most ",
                 longest_avi_pause, " frames, got ", time - last_encoded_.value_or(0));
        }
        last_encoded_ = time;
        return time;
    }

    Frame prepare(const Picture& picture, std::int64_t time) {
        const bool keeps_alpha =
            (av_pix_fmt_desc_get(encoder_->pix_fmt)->flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
        if (picture.image.has_alpha() && !keeps_alpha) {
            flatten_on_white(picture.image);
        }
        Frame frame = converter_.to_frame(picture.image, *encoder_);

        const AVRational given = to_rational(options_.format.time_base);
        const AVRational wanted = encoder_->time_base;
        frame->pts = time;
        frame->duration = picture.duration > 0
                              ? av_rescale_q(picture.duration, given, wanted)
                              : av_rescale_q(1, av_inv_q(encoder_->framerate), wanted);
        return frame;
    }

    /// Null drains the encoder.
    void encode_frame(const AVFrame* frame) {
        encode(*encoder_, frame, container_.context(), [this](AVPacket& packet) {
            if (companions_) {
                companions_->write_until(microseconds(packet.pts, encoder_->time_base));
            }
            container_.write(packet, encoder_->time_base, stream_);
        });
    }

    VideoWriteOptions options_;
    // The caller's thread sets these up, and then leaves them to the other until it has ended.
    Container container_;
    AVStream& stream_;
    std::optional<Companions> companions_;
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

std::vector<std::string> VideoWriter::notes() const { return state_->notes(); }

}  // namespace windrow
