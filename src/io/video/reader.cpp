#include <algorithm>
#include <climits>
#include <cmath>
#include <thread>
#include <windrow/video.hpp>

#include "core/fail.hpp"
#include "io/video/demuxer.hpp"
#include "io/video/pictures.hpp"
#include "io/video/queue.hpp"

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

/// The best video stream that is more than a cover picture. All others are discarded.
AVStream& choose_stream(const Demuxer& demuxer) {
    for (AVStream* const stream : demuxer.streams()) {
        stream->discard = AVDISCARD_ALL;
    }
    const int index = av_find_best_stream(&demuxer.file(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
    if (index < 0 || (demuxer.streams()[index]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
        fail(ErrorCode::unsupported, demuxer.context(), ": it has no video stream");
    }
    demuxer.streams()[index]->discard = AVDISCARD_DEFAULT;
    return *demuxer.streams()[index];
}

const AVCodec* choose_decoder(const AVStream& stream) {
    // Of the decoders for VP8 and VP9, only libvpx's read alpha.
    const AVDictionaryEntry* const alpha = av_dict_get(stream.metadata, "alpha_mode", nullptr, 0);
    const AVCodecID id = stream.codecpar->codec_id;
    const AVCodec* decoder = nullptr;
    if (alpha != nullptr && alpha->value[0] == '1' &&
        (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9)) {
        decoder = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    }
    return decoder != nullptr ? decoder : avcodec_find_decoder(id);
}

Codec open_decoder(const AVStream& stream, const VideoReadOptions& options,
                   const std::string& context) {
    const AVCodecParameters& coded = *stream.codecpar;
    if (std::int64_t{coded.width} * coded.height > options.max_pixels) {
        fail(ErrorCode::limit_exceeded, context, ": a frame must have at most ", options.max_pixels,
             " pixels, got ", coded.width, "x", coded.height);
    }
    const AVCodec* const kind = choose_decoder(stream);
    if (kind == nullptr) {
        fail(ErrorCode::unsupported, context, ": this FFmpeg has no decoder for ",
             avcodec_get_name(coded.codec_id));
    }
    if (coded.width < 1 || coded.height < 1) {
        fail(ErrorCode::io, context, ": it has no frame that can be decoded within ",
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

}  // namespace

class VideoReader::State {
public:
    State(const std::filesystem::path& path, const VideoReadOptions& options)
        : cpu_(Device::cpu({.threads = options.threads})),
          demuxer_(path, options.max_pixels),
          stream_(choose_stream(demuxer_)),
          decoder_(open_decoder(stream_, options, demuxer_.context())),
          orientation_(orientation_of(stream_, demuxer_.context())),
          info_(describe_video(demuxer_.file(), stream_, orientation_)),
          converter_(options.threads, demuxer_.context()),
          thread_([this] { work(); }) {}

    ~State() {
        frames_.abandon();
        thread_.join();
    }

    [[nodiscard]] const VideoInfo& info() const { return info_; }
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
        const std::string damaged = demuxer_.context() + ": it is damaged or truncated";
        while (true) {
            Frame frame(allocated(av_frame_alloc()));
            const int status = avcodec_receive_frame(decoder_.get(), frame.get());
            if (status == AVERROR(EAGAIN)) {
                check(avcodec_send_packet(decoder_.get(), next_packet().get()), damaged);
                continue;
            }
            if (status == AVERROR_EOF) {
                break;
            }
            check(status, damaged);
            if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0) {
                fail(ErrorCode::io, demuxer_.context(), ": frame ", count_ + 1,
                     " is damaged or truncated");
            }
            if (!frames_.push(prepare(std::move(frame)))) {
                return;
            }
        }
        if (count_ == 0) {
            fail(ErrorCode::io, demuxer_.context(), ": it has no frames");
        }
    }

    /// A broadcast is recorded from any point, but can be decoded only from a key frame.
    Packet next_packet() {
        const bool is_broadcast = (demuxer_.file().iformat->flags & AVFMT_TS_DISCONT) != 0;
        Packet packet = demuxer_.read();
        while (is_broadcast && !started_ && packet && (packet->flags & AV_PKT_FLAG_KEY) == 0) {
            packet = demuxer_.read();
        }
        started_ = true;
        return packet;
    }

    std::shared_ptr<const DecodedFrame> prepare(Frame frame) {
        auto decoded = std::make_shared<DecodedFrame>();
        set_times(*decoded, *frame);
        const std::int64_t width = orientation_.transposes ? info_.height : info_.width;
        const std::int64_t height = orientation_.transposes ? info_.width : info_.height;
        frame->colorspace = matrix_or_usual(frame->colorspace, width, height);

        // A stream may change its size midway. Its frames are then scaled to the first size.
        const std::optional<YuvView> planes =
            frame->width == width && frame->height == height ? yuv_view(*frame) : std::nullopt;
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

    /// A frame with no timestamp, or one that goes back, follows the frame before it.
    void set_times(DecodedFrame& decoded, const AVFrame& frame) {
        const std::int64_t usual =
            av_rescale_q(1, av_inv_q(to_rational(info_.format.frame_rate)), stream_.time_base);
        decoded.duration = frame.duration > 0 ? frame.duration : std::max<std::int64_t>(usual, 1);
        const std::int64_t stated = frame.best_effort_timestamp;
        const bool usable = stated != AV_NOPTS_VALUE && (count_ == 0 || stated > last_timestamp_);
        decoded.timestamp = usable ? stated : last_timestamp_ + last_duration_;
        last_timestamp_ = decoded.timestamp;
        last_duration_ = decoded.duration;
        ++count_;
    }

    Device cpu_;
    Demuxer demuxer_;
    AVStream& stream_;
    Codec decoder_;
    Orientation orientation_;
    VideoInfo info_;
    Converter converter_;
    bool started_ = false;
    std::int64_t count_ = 0;
    std::int64_t last_timestamp_ = 0;
    std::int64_t last_duration_ = 0;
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

std::optional<VideoFrame> VideoReader::read() {
    auto frame = state_->next();
    return frame ? std::optional(VideoFrame(std::move(*frame))) : std::nullopt;
}

}  // namespace windrow
