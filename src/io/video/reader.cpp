#include <algorithm>
#include <climits>
#include <cmath>
#include <thread>
#include <windrow/video.hpp>

#include "core/fail.hpp"
#include "io/video/deinterlacer.hpp"
#include "io/video/demuxer.hpp"
#include "io/video/file_checks.hpp"
#include "io/video/pictures.hpp"
#include "io/video/queue.hpp"
#include "io/video/side_data.hpp"

namespace windrow {

using namespace detail;
using namespace detail::video;

/// Either planes that any device can convert, or a picture that is ready.
struct detail::DecodedFrame {
    Frame owner;
    YuvView planes;
    Image picture;
    std::int64_t timestamp = 0;
    std::int64_t duration = 0;
};

Image VideoFrame::image(const Device& device) const {
    return frame_->picture ? frame_->picture.to(device) : upload_yuv(device, frame_->planes);
}

std::int64_t VideoFrame::timestamp() const { return frame_->timestamp; }

std::int64_t VideoFrame::duration() const { return frame_->duration; }

namespace {

AVStream& choose_stream(Demuxer& demuxer) {
    if (demuxer.video() == nullptr) {
        fail(ErrorCode::unsupported, demuxer.context(), ": it has no video stream");
    }
    demuxer.start({demuxer.video()->index});
    return *demuxer.video();
}

const AVCodec* choose_decoder(const AVStream& stream) {
    // Of the decoders for VP8 and VP9, only libvpx's read alpha.
    const AVCodecID id = stream.codecpar->codec_id;
    const AVCodec* decoder = nullptr;
    if (tag_of(stream.metadata, "alpha_mode") == "1" &&
        (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9)) {
        decoder = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    }
    return decoder != nullptr ? decoder : avcodec_find_decoder(id);
}

Codec open_decoder(const AVStream& stream, const VideoReadOptions& options,
                   const std::string& context) {
    const AVCodecParameters& coded = *stream.codecpar;
    const AVCodec* const kind = choose_decoder(stream);
    if (kind == nullptr) {
        fail(ErrorCode::unsupported, context, ": this FFmpeg has no decoder for ",
             avcodec_get_name(coded.codec_id));
    }
    if (coded.width < 1 || coded.height < 1) {
        fail(ErrorCode::io, context, ": it has no frame that can be decoded within the limit of ",
             options.max_pixels, " pixels");
    }
    Codec decoder(allocated(avcodec_alloc_context3(kind)));
    check(avcodec_parameters_to_context(decoder.get(), &coded), context);
    decoder->pkt_timebase = stream.time_base;
    decoder->thread_count = options.threads;
    // For frames that grow later on. Decoders count their own padding, hence the margin.
    constexpr std::int64_t padding = 128;
    decoder->max_pixels = std::min<std::int64_t>(
        std::max(options.max_pixels, (coded.width + padding) * (coded.height + padding)), INT_MAX);
    // Report damage, and do not paint over it.
    decoder->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    check(avcodec_open2(decoder.get(), kind, nullptr), context);
    return decoder;
}

VideoInfo describe_video(AVFormatContext& file, AVStream& stream, Orientation orientation) {
    const AVCodecParameters& coded = *stream.codecpar;
    VideoInfo info{.width = coded.width, .height = coded.height};
    VideoFormat& format = info.format;
    format.time_base = to_fraction(stream.time_base);
    if (const AVRational rate = av_guess_frame_rate(&file, &stream, nullptr);
        rate.num > 0 && rate.den > 0) {
        format.frame_rate = to_fraction(rate);
    }
    if (const AVRational aspect = av_guess_sample_aspect_ratio(&file, &stream, nullptr);
        aspect.num > 0) {
        format.pixel_aspect = to_fraction(orientation.transposes ? av_inv_q(aspect) : aspect);
    }
    if (orientation.transposes) {
        std::swap(info.width, info.height);
    }

    const AVPixFmtDescriptor* const pixels =
        av_pix_fmt_desc_get(static_cast<AVPixelFormat>(coded.format));
    info.pixel_format = pixels != nullptr ? pixels->name : "";
    if (pixels == nullptr || (pixels->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) == 0) {
        format.full_range = coded.color_range == AVCOL_RANGE_JPEG;
        // A small video's matrix is named, or players would take another once it is enlarged.
        const AVColorSpace used = matrix_or_usual(coded.color_space, info.width, info.height);
        format.matrix = used == AVCOL_SPC_BT709 ? coded.color_space : used;
    }
    format.primaries = coded.color_primaries;
    format.transfer = coded.color_trc;

    const double seconds =
        file.duration > 0 ? static_cast<double>(file.duration) / AV_TIME_BASE : 0;
    info.expected_frames = stream.nb_frames > 0
                               ? stream.nb_frames
                               : std::llround(seconds * av_q2d(to_rational(format.frame_rate)));
    return info;
}

/// The marks for frames of a codec that has none of its own, from the container's label.
int interlacing_flags(const AVStream& stream) {
    const AVFieldOrder order = stream.codecpar->field_order;
    if (order == AV_FIELD_TT || order == AV_FIELD_TB) {
        return AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST;
    }
    return order == AV_FIELD_BB || order == AV_FIELD_BT ? AV_FRAME_FLAG_INTERLACED : 0;
}

/// Gives each frame a time above that of the frame before, and a duration.
class Pacer {
public:
    void pace(AVFrame& frame, const VideoFormat& format, Notes& notes) {
        const AVRational time_base = to_rational(format.time_base);
        if (frame.duration <= 0) {
            frame.duration = std::max<std::int64_t>(
                av_rescale_q(1, av_inv_q(to_rational(format.frame_rate)), time_base), 1);
        }
        if (frame.pts == AV_NOPTS_VALUE) {
            frame.pts = last_.value_or(0) + last_duration_;
        } else if (last_ && frame.pts <= *last_) {
            // After a small step back, frames hurry until they are in step with the sound again.
            const bool is_near = microseconds(*last_ - frame.pts, time_base) < second;
            frame.pts = *last_ + (is_near ? (last_duration_ + 1) / 2 : last_duration_);
            notes.add("frames whose times go back were put after those before them");
        }
        last_ = frame.pts;
        last_duration_ = frame.duration;
    }

private:
    std::optional<std::int64_t> last_;
    std::int64_t last_duration_ = 0;
};

}  // namespace

class VideoReader::State {
public:
    State(const std::filesystem::path& path, const VideoReadOptions& options)
        : options_(options),
          cpu_(Device::cpu({.threads = options.threads})),
          demuxer_(path, options.max_pixels),
          stream_(choose_stream(demuxer_)),
          decoder_(open_decoder(stream_, options, demuxer_.context())),
          orientation_(orientation_of(stream_, demuxer_.context())),
          info_(describe_video(demuxer_.file(), stream_, orientation_)),
          converter_(options.threads, demuxer_.context()),
          first_(decode()) {
        if (!first_) {
            fail(ErrorCode::io, demuxer_.context(), ": it has no frames");
        }
        demuxer_.add_notes(notes_);
        note_side_data(stream_, notes_);
        read_hdr_data(stream_, *first_, info_.format);
        added_flags_ = is_interlaced(*first_) ? 0 : interlacing_flags(stream_);
        if (options.deinterlace == Deinterlace::fields) {
            VideoFormat& format = info_.format;
            format.time_base = to_fraction(av_mul_q(stream_.time_base, {1, 2}));
            if ((is_interlaced(*first_) || added_flags_ != 0) && Deinterlacer::takes(*first_)) {
                format.frame_rate = to_fraction(av_mul_q(to_rational(format.frame_rate), {2, 1}));
                info_.expected_frames *= 2;
            }
        }
        thread_ = std::thread([this] { work(); });
    }

    ~State() {
        frames_.abandon();
        thread_.join();
    }

    [[nodiscard]] const VideoInfo& info() const { return info_; }
    [[nodiscard]] const Notes& notes() const { return notes_; }
    std::optional<std::shared_ptr<const DecodedFrame>> next() { return frames_.pop(); }

private:
    void work() {
        try {
            decode_all();
            frames_.close();
        } catch (...) {
            frames_.close(std::current_exception());
        }
    }

    void decode_all() {
        Deinterlacer deinterlacer(options_.deinterlace == Deinterlace::fields,
                                  to_rational(info_.format.time_base), options_.threads,
                                  demuxer_.context());
        Pacer pacer;
        for (Frame frame = std::move(first_);; frame = decode()) {
            const bool is_end = !frame;
            if (frame) {
                label(*frame);
            }
            deinterlacer.push(std::move(frame));
            while (Frame ready = deinterlacer.pop()) {
                pacer.pace(*ready, info_.format, notes_);
                if (!frames_.push(prepare(std::move(ready)))) {
                    return;
                }
            }
            if (is_end) {
                return;
            }
        }
    }

    /// Null at the end.
    Frame decode() {
        Frame frame(allocated(av_frame_alloc()));
        int status = avcodec_receive_frame(decoder_.get(), frame.get());
        while (status == AVERROR(EAGAIN)) {
            check_decoding(avcodec_send_packet(decoder_.get(), next_packet().get()));
            status = avcodec_receive_frame(decoder_.get(), frame.get());
        }
        if (status == AVERROR_EOF) {
            return nullptr;
        }
        check_decoding(status);
        ++count_;
        if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0) {
            fail(ErrorCode::io, demuxer_.context(), ": frame ", count_, " is damaged or truncated");
        }
        check_frame_size(frame->width, frame->height, options_.max_pixels, demuxer_.context());
        return frame;
    }

    void check_decoding(int status) const {
        // These are all that a decoder says of a frame that has grown too large.
        if (status == AVERROR(EINVAL) || status == AVERROR(ERANGE)) {
            fail(ErrorCode::io, demuxer_.context(),
                 ": it is damaged, or a later frame is more than the limit of ",
                 options_.max_pixels, " pixels");
        }
        check(status, demuxer_.context() + ": it is damaged or truncated");
    }

    /// A broadcast is recorded from any point, but can be decoded only from a key frame.
    Packet next_packet() {
        Packet packet = demuxer_.read();
        while (demuxer_.is_broadcast() && !started_ && packet &&
               (packet->flags & AV_PKT_FLAG_KEY) == 0) {
            notes_.add(
                "the frames before its first key frame cannot be decoded, and were left out");
            packet = demuxer_.read();
        }
        started_ = true;
        return packet;
    }

    /// Sets its times, and marks it as interlaced only if it is to be deinterlaced.
    void label(AVFrame& frame) {
        note_side_data(frame, notes_);
        const AVRational time_base = to_rational(info_.format.time_base);
        frame.duration = av_rescale_q(frame.duration, stream_.time_base, time_base);
        frame.pts = av_rescale_q_rnd(frame.best_effort_timestamp, stream_.time_base, time_base,
                                     AV_ROUND_PASS_MINMAX);
        frame.flags |= added_flags_;
        if (!is_interlaced(frame)) {
            return;
        }
        if (options_.deinterlace == Deinterlace::off || !Deinterlacer::takes(frame)) {
            frame.flags &= ~AV_FRAME_FLAG_INTERLACED;
            notes_.add("its interlaced frames were taken for progressive ones");
        } else {
            notes_.add("its interlaced frames were deinterlaced, to one frame for ",
                       options_.deinterlace == Deinterlace::fields ? "each field" : "two fields");
        }
    }

    std::shared_ptr<const DecodedFrame> prepare(Frame frame) {
        auto decoded = std::make_shared<DecodedFrame>();
        decoded->timestamp = frame->pts;
        decoded->duration = frame->duration;
        const std::int64_t width = orientation_.transposes ? info_.height : info_.width;
        const std::int64_t height = orientation_.transposes ? info_.width : info_.height;
        frame->colorspace = matrix_or_usual(frame->colorspace, width, height);

        const bool has_first_size = frame->width == width && frame->height == height;
        if (!has_first_size) {
            notes_.add("its frames change their size, and were all scaled to ", info_.width, "x",
                       info_.height);
        }
        const std::optional<YuvView> planes = has_first_size ? yuv_view(*frame) : std::nullopt;
        if (planes && orientation_.is_upright()) {
            decoded->planes = *planes;
            decoded->owner = std::move(frame);
        } else {
            decoded->picture =
                turn_upright(planes ? upload_yuv(cpu_, *planes)
                                    : converter_.to_image(*frame, cpu_, width, height),
                             orientation_);
        }
        return decoded;
    }

    VideoReadOptions options_;
    Notes notes_;
    Device cpu_;
    Demuxer demuxer_;
    AVStream& stream_;
    Codec decoder_;
    Orientation orientation_;
    VideoInfo info_;
    Converter converter_;
    bool started_ = false;
    std::int64_t count_ = 0;
    int added_flags_ = 0;
    Frame first_;  ///< Decoded on opening, since only it may tell what the video is.
    Queue<std::shared_ptr<const DecodedFrame>> frames_;
    std::thread thread_;
};

VideoReader::VideoReader(const std::filesystem::path& path, const VideoReadOptions& options) {
    require(options.max_pixels >= 1, "VideoReader: max_pixels must be at least 1, got ",
            options.max_pixels);
    state_ = std::make_unique<State>(path, options);
}

VideoReader::VideoReader(VideoReader&&) noexcept = default;
VideoReader& VideoReader::operator=(VideoReader&&) noexcept = default;
VideoReader::~VideoReader() = default;

VideoInfo VideoReader::info() const { return state_->info(); }

std::vector<std::string> VideoReader::notes() const { return state_->notes().all(); }

std::optional<VideoFrame> VideoReader::read() {
    auto frame = state_->next();
    return frame ? std::optional(VideoFrame(std::move(*frame))) : std::nullopt;
}

}  // namespace windrow
