#include "io/video/encoder.hpp"

#include <algorithm>
#include <vector>

#include "core/fail.hpp"
#include "io/video/side_data.hpp"

namespace windrow::detail::video {
namespace {

using Settings = std::map<std::string, std::string>;

struct Candidate {
    std::string name;
    Settings settings;  ///< For a loss that is hard to see: the frames were costly to make.
    /// H.264 cannot state an odd side in 4:2:0, and OpenH264 opens for a frame under 16 pixels, but
    /// then fails on it.
    bool is_fussy_about_size = false;
};

/// The most widely played first. FFmpeg's LGPL builds have all but libx264.
const std::vector<Candidate>& candidates() {
    static const std::vector<Candidate> all{
        {"libx264", {{"crf", "17"}}, true},
        // It has no constant-quality mode, so its quantiser is pinned.
        {"libopenh264", {{"qmin", "18"}, {"qmax", "18"}, {"profile", "high"}, {"g", "120"}}, true},
        // "realtime" is twice as fast as "good", for a file that is a seventh larger.
        {"libvpx-vp9",
         {{"crf", "16"}, {"b", "0"}, {"deadline", "realtime"}, {"cpu-used", "6"}, {"row-mt", "1"}}},
        {"mpeg4", {{"qmin", "2"}, {"qmax", "2"}}},
        {"prores_ks", {}},
    };
    return all;
}

AVPixelFormat preferred_format(const Image& frame) {
    if (frame.has_alpha()) {
        return frame.dtype() == DType::u8 ? AV_PIX_FMT_YUVA420P : AV_PIX_FMT_YUVA420P10;
    }
    return frame.dtype() == DType::u8 ? AV_PIX_FMT_YUV420P : AV_PIX_FMT_YUV420P10;
}

struct FormatChoice {
    AVPixelFormat format;
    int loss = 0;  ///< FF_LOSS_ flags.
};

FormatChoice choose_format(const AVOutputFormat& container, const AVCodec& codec,
                           const Image& frame, const VideoWriteOptions& options) {
    if (!options.pixel_format.empty()) {
        return {av_get_pix_fmt(options.pixel_format.c_str())};
    }
    const auto formats = supported<AVPixelFormat>(codec, AV_CODEC_CONFIG_PIX_FORMAT);
    // VP9 keeps alpha beside the frame, where only Matroska and WebM have a place for it.
    const std::string_view kind = container.name;
    const bool drops_alpha = codec.id == AV_CODEC_ID_VP9 && kind != "matroska" && kind != "webm";
    const AVPixelFormat wanted = preferred_format(frame);
    AVPixelFormat best = formats.empty() ? wanted : AV_PIX_FMT_NONE;
    for (const AVPixelFormat format : formats) {
        if (!drops_alpha || (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_ALPHA) == 0) {
            best = av_find_best_pix_fmt_of_2(best, format, wanted, frame.has_alpha(), nullptr);
        }
    }
    return {best, av_get_pix_fmt_loss(best, wanted, frame.has_alpha())};
}

Codec describe_frames(const AVOutputFormat& container, const AVCodec& codec, const Image& frame,
                      AVPixelFormat pixels, const VideoWriteOptions& options) {
    const VideoFormat& format = options.format;
    Codec encoder(allocated(avcodec_alloc_context3(&codec)));
    encoder->width = static_cast<int>(frame.width());
    encoder->height = static_cast<int>(frame.height());
    encoder->pix_fmt = pixels;
    encoder->framerate = to_rational(format.frame_rate);
    // AVI has no timestamps, only frames at a steady rate.
    encoder->time_base = std::string_view(container.name) == "avi" ? av_inv_q(encoder->framerate)
                                                                   : to_rational(format.time_base);
    encoder->sample_aspect_ratio = to_rational(format.pixel_aspect);
    encoder->thread_count = options.threads;
    if (std::string_view(codec.name) == "libopenh264") {
        // It works on a thread for each slice, up to 4, and refuses slices of too few rows.
        encoder->slices = std::clamp(encoder->height / 128, 1, 4);
    }
    encoder->flags |= AV_CODEC_FLAG_FRAME_DURATION;
    if ((container.flags & AVFMT_GLOBALHEADER) != 0) {
        encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    }

    encoder->color_primaries = static_cast<AVColorPrimaries>(format.primaries);
    encoder->color_trc = static_cast<AVColorTransferCharacteristic>(format.transfer);
    const AVPixFmtDescriptor& descriptor = *av_pix_fmt_desc_get(pixels);
    const bool rgb = (descriptor.flags & AV_PIX_FMT_FLAG_RGB) != 0;
    const bool always_full = rgb || std::string_view(descriptor.name).starts_with("yuvj") ||
                             codec.id == AV_CODEC_ID_MJPEG;
    // These have no way to say that their range is full, or that their matrix is not the usual one.
    const bool untagged = std::string_view(container.name) == "avi" &&
                          codec.id != AV_CODEC_ID_H264 && codec.id != AV_CODEC_ID_VP9;
    const bool full =
        always_full || (format.full_range && !untagged && codec.id != AV_CODEC_ID_PRORES);
    encoder->color_range = full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    encoder->colorspace = rgb        ? AVCOL_SPC_RGB
                          : untagged ? AVCOL_SPC_UNSPECIFIED
                                     : static_cast<AVColorSpace>(format.matrix);
    write_hdr_data(format, *encoder);
    encoder->chroma_sample_location = rgb ? AVCHROMA_LOC_UNSPECIFIED : AVCHROMA_LOC_LEFT;
    return encoder;
}

/// Returns FFmpeg's status.
int open_with(AVCodecContext& encoder, const Settings& defaults, const Settings& wishes) {
    Settings settings = wishes;
    settings.insert(defaults.begin(), defaults.end());
    Dictionary unused(settings);
    const int status = avcodec_open2(&encoder, encoder.codec, unused.address());
    for (const auto& wish : wishes) {
        require(status < 0 || !unused.has(wish.first), "video: the encoder ", encoder.codec->name,
                " has no option ", wish.first);
    }
    return status;
}

std::vector<Candidate> to_try(const VideoWriteOptions& options) {
    if (options.codec.empty()) {
        return candidates();
    }
    // The caller's options replace the defaults whole: a pinned quantiser would defeat a bit rate.
    Candidate named{options.codec};
    for (const Candidate& known : candidates()) {
        if (known.name == options.codec) {
            named = known;
            named.settings = options.codec_options.empty() ? known.settings : Settings();
        }
    }
    return {named};
}

}  // namespace

void check_encoder_options(const AVOutputFormat& container, const VideoWriteOptions& options,
                           const std::string& context) {
    const VideoFormat& format = options.format;
    for (const Fraction& value : {format.time_base, format.frame_rate, format.pixel_aspect}) {
        require(value.numerator > 0 && value.denominator > 0,
                "video: time_base, frame_rate and pixel_aspect must be above 0, got ",
                value.numerator, "/", value.denominator);
    }
    require(options.threads >= 0, "video: threads must be at least 0, got ", options.threads);
    require(options.pixel_format.empty() ||
                av_get_pix_fmt(options.pixel_format.c_str()) != AV_PIX_FMT_NONE,
            "video: FFmpeg has no pixel format ", options.pixel_format);
    if (options.codec.empty()) {
        require(options.codec_options.empty(), "video: options for a codec need the codec's name");
        return;
    }
    const AVCodec* const codec = avcodec_find_encoder_by_name(options.codec.c_str());
    require(codec != nullptr && codec->type == AVMEDIA_TYPE_VIDEO,
            "video: this FFmpeg has no video encoder ", options.codec);
    if (!holds(container, codec->id)) {
        fail(ErrorCode::unsupported, context, ": its container cannot hold ", options.codec);
    }
}

Codec open_encoder(const AVOutputFormat& container, const Image& frame,
                   const VideoWriteOptions& options, const std::string& context) {
    const bool awkward_size = frame.width() % 2 != 0 || frame.height() % 2 != 0 ||
                              std::min(frame.width(), frame.height()) < 16;
    std::string reason = "none is present";
    // Alpha and depth are given up only when no encoder keeps them.
    for (const int refused_loss :
         {FF_LOSS_ALPHA | FF_LOSS_DEPTH, FF_LOSS_ALPHA, FF_LOSS_DEPTH, 0}) {
        for (const Candidate& candidate : to_try(options)) {
            const AVCodec* const codec = avcodec_find_encoder_by_name(candidate.name.c_str());
            if (codec == nullptr || !holds(container, codec->id)) {
                continue;
            }
            const FormatChoice choice = choose_format(container, *codec, frame, options);
            if ((choice.loss & refused_loss) != 0) {
                continue;
            }
            if (awkward_size && candidate.is_fussy_about_size &&
                av_pix_fmt_desc_get(choice.format)->log2_chroma_w > 0) {
                reason = candidate.name + " needs even sides of at least 16";
                continue;
            }
            Codec encoder = describe_frames(container, *codec, frame, choice.format, options);
            const int status = open_with(*encoder, candidate.settings, options.codec_options);
            if (status >= 0) {
                return encoder;
            }
            reason = candidate.name + ": " + describe(status);
        }
    }
    fail(ErrorCode::unsupported, context, ": no encoder takes frames of ", frame.width(), "x",
         frame.height(), " with these options (", reason, ")");
}

void note_encoder_losses(Container& container, const AVCodecContext& encoder, const Image& frame,
                         const VideoWriteOptions& options) {
    Notes& notes = container.notes();
    const AVPixFmtDescriptor& now = *av_pix_fmt_desc_get(encoder.pix_fmt);
    const AVPixFmtDescriptor* const before =
        av_pix_fmt_desc_get(av_get_pix_fmt(options.source_pixel_format.c_str()));
    if (frame.has_alpha() && (now.flags & AV_PIX_FMT_FLAG_ALPHA) == 0) {
        notes.add(container.name(), " holds no alpha, so the frames were flattened on white");
    }
    const int bits = before != nullptr ? before->comp[0].depth : 8 * size_of(frame.dtype());
    if (now.comp[0].depth < bits) {
        notes.add(container.name(), " has ", now.comp[0].depth, " bits a sample in place of ",
                  bits);
    }
    if (before != nullptr && (before->flags & AV_PIX_FMT_FLAG_FLOAT) != 0) {
        notes.add("its floats were clipped to between 0 and 1");
    }
    const auto is_coloured = [](const AVPixFmtDescriptor& format) {
        return format.nb_components >= 3 || (format.flags & AV_PIX_FMT_FLAG_PAL) != 0;
    };
    // A pixel format that was asked for is no news.
    if (before != nullptr && is_coloured(*before) && options.pixel_format.empty() &&
        now.log2_chroma_w + now.log2_chroma_h > before->log2_chroma_w + before->log2_chroma_h) {
        notes.add(container.name(), " is ", now.name, ", which has less detail in colour than ",
                  before->name);
    }
    const auto is_usual = [](int code) { return code == 1 || code == 2; };  // BT.709, or none.
    if (container.is("avi") && encoder.codec_id != AV_CODEC_ID_H264 &&
        !(is_usual(options.format.primaries) && is_usual(options.format.transfer))) {
        notes.add(container.name(),
                  " cannot name its primaries and transfer, so colours may shift");
    }
    if (container.is("avi") && has_hdr_data(options.format)) {
        notes.add(container.name(), " cannot hold HDR mastering data, so that was left out");
    }
}

}  // namespace windrow::detail::video
