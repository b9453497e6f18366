#include "io/video/pictures.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "core/fail.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"

namespace windrow::detail::video {
namespace {

AVPixelFormat interleaved_format(Channels channels, DType dtype) {
    const bool deep = dtype != DType::u8;
    if (channels.is_grey()) {
        return channels.has_alpha() ? (deep ? AV_PIX_FMT_YA16 : AV_PIX_FMT_YA8)
                                    : (deep ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAY8);
    }
    return channels.has_alpha() ? (deep ? AV_PIX_FMT_RGBA64 : AV_PIX_FMT_RGBA)
                                : (deep ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24);
}

/// A frame with memory of its own: swscale may read and write past the ends of rows, which suits
/// FFmpeg's padded frames and not images.
Frame new_frame(std::int64_t width, std::int64_t height, AVPixelFormat format) {
    Frame frame(allocated(av_frame_alloc()));
    frame->width = static_cast<int>(width);
    frame->height = static_cast<int>(height);
    frame->format = format;
    frame->color_range = AVCOL_RANGE_JPEG;
    check(av_frame_get_buffer(frame.get(), 0), "cannot allocate a video frame");
    return frame;
}

template <class Sample>
void flatten(const RasterView& pixels) {
    const int colors = channels_of(pixels).colors();
    constexpr std::uint32_t white = std::numeric_limits<Sample>::max();
    for (std::int64_t y = 0; y < pixels.height; ++y) {
        Sample* pixel = row<Sample>(pixels, y);
        for (std::int64_t x = 0; x < pixels.width; ++x, pixel += pixels.channels) {
            const std::uint32_t alpha = pixel[colors];
            for (int c = 0; c < colors; ++c) {
                pixel[c] = static_cast<Sample>(
                    white - ((((white - pixel[c]) * alpha) + (white / 2)) / white));
            }
        }
    }
}

}  // namespace

Orientation orientation_of(const AVStream& stream, std::string_view context) {
    const AVPacketSideData* const side =
        av_packet_side_data_get(stream.codecpar->coded_side_data,
                                stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    std::array<std::int32_t, 9> matrix{};
    if (side == nullptr || side->size < sizeof(matrix)) {
        return {};
    }
    // It takes (x, y) to (x * matrix[0] + y * matrix[3], x * matrix[1] + y * matrix[4]).
    std::memcpy(matrix.data(), side->data, sizeof(matrix));
    if (matrix[1] == 0 && matrix[3] == 0) {
        return {.flips_x = matrix[0] < 0, .flips_y = matrix[4] < 0};
    }
    if (matrix[0] == 0 && matrix[4] == 0) {
        return {.transposes = true, .flips_x = matrix[3] < 0, .flips_y = matrix[1] < 0};
    }
    fail(ErrorCode::unsupported, context, ": its rotation is not a multiple of 90 degrees");
}

Image turn_upright(const Image& image, Orientation orientation) {
    if (orientation.is_upright()) {
        return image;
    }
    const ImageView from = host_view(image);
    const std::int64_t width = orientation.transposes ? from.height : from.width;
    const std::int64_t height = orientation.transposes ? from.width : from.height;
    Image upright = empty_image(image.device(), width, height, from.channels, from.dtype);
    const ImageView to = host_view(upright);

    const std::int64_t pixel_bytes = from.channels * size_of(from.dtype);
    const std::int64_t step_x = orientation.transposes ? from.row_stride : pixel_bytes;
    const std::int64_t step_y = orientation.transposes ? pixel_bytes : from.row_stride;
    // Rows are filled side by side, so that a transposed read uses all of a cache line.
    constexpr std::int64_t band = 32;
    cpu::parallel_for(image.device(), height, band, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t top = begin; top < end; top += band) {
            for (std::int64_t x = 0; x < width; ++x) {
                const std::byte* const line = row<const std::byte>(from, 0) +
                                              ((orientation.flips_x ? width - 1 - x : x) * step_x);
                for (std::int64_t y = top; y < std::min(top + band, end); ++y) {
                    std::copy_n(line + ((orientation.flips_y ? height - 1 - y : y) * step_y),
                                pixel_bytes, row<std::byte>(to, y) + (x * pixel_bytes));
                }
            }
        }
    });
    return upright;
}

std::optional<YuvView> yuv_view(const AVFrame& frame) {
    static const std::map<int, YuvFormat> formats{{AV_PIX_FMT_YUV420P, YuvFormat::i420},
                                                  {AV_PIX_FMT_YUVJ420P, YuvFormat::i420},
                                                  {AV_PIX_FMT_NV12, YuvFormat::nv12},
                                                  {AV_PIX_FMT_YUV420P10, YuvFormat::i010},
                                                  {AV_PIX_FMT_P010, YuvFormat::p010}};
    static const std::map<int, YuvMatrix> matrices{{AVCOL_SPC_BT470BG, YuvMatrix::bt601},
                                                   {AVCOL_SPC_SMPTE170M, YuvMatrix::bt601},
                                                   {AVCOL_SPC_BT709, YuvMatrix::bt709},
                                                   {AVCOL_SPC_BT2020_NCL, YuvMatrix::bt2020}};
    const bool usual_siting = frame.chroma_location == AVCHROMA_LOC_LEFT ||
                              frame.chroma_location == AVCHROMA_LOC_UNSPECIFIED;
    if (!formats.contains(frame.format) || !matrices.contains(frame.colorspace) || !usual_siting) {
        return std::nullopt;
    }
    return YuvView{.y = {frame.data[0], frame.linesize[0]},
                   .u = {frame.data[1], frame.linesize[1]},
                   .v = {frame.data[2], frame.linesize[2]},
                   .width = frame.width,
                   .height = frame.height,
                   .format = formats.at(frame.format),
                   .matrix = matrices.at(frame.colorspace),
                   .full_range = frame.color_range == AVCOL_RANGE_JPEG};
}

void flatten_on_white(const Image& image) {
    (image.dtype() == DType::u8 ? flatten<std::uint8_t> : flatten<std::uint16_t>)(host_view(image));
}

Converter::Converter(int threads, std::string context)
    : scaler_(allocated(sws_alloc_context())), context_(std::move(context)) {
    scaler_->flags = SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP;
    scaler_->threads = threads;
}

Image Converter::to_image(AVFrame& frame, const Device& cpu, std::int64_t width,
                          std::int64_t height) {
    const AVPixFmtDescriptor& stored =
        *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
    const Channels channels = (stored.flags & AV_PIX_FMT_FLAG_ALPHA) != 0
                                  ? Channels{4, Meaning::color_and_alpha}
                                  : Channels{3, Meaning::color};
    const DType dtype = stored.comp[0].depth > 8 ? DType::u16 : DType::u8;
    const std::shared_ptr<AVFrame> rgb =
        new_frame(width, height, interleaved_format(channels, dtype));
    // Given these, swscale would map tones and gamuts, or refuse. Only the matrix is wanted of it.
    frame.color_primaries = AVCOL_PRI_UNSPECIFIED;
    frame.color_trc = AVCOL_TRC_UNSPECIFIED;
    frame.flags &= ~AV_FRAME_FLAG_INTERLACED;
    av_frame_side_data_free(&frame.side_data, &frame.nb_side_data);
    check(sws_scale_frame(scaler_.get(), rgb.get(), &frame), context_);
    return wrap(cpu, {rgb->data[0], width, height, channels.count, dtype, rgb->linesize[0]}, rgb);
}

Frame Converter::to_frame(const Image& image, const AVCodecContext& encoder) {
    const ImageView pixels = host_view(image);
    if (!rgb_) {
        rgb_ = new_frame(pixels.width, pixels.height,
                         interleaved_format(channels_of(image), pixels.dtype));
    }
    for (std::int64_t y = 0; y < pixels.height; ++y) {
        std::memcpy(rgb_->data[0] + (y * rgb_->linesize[0]), row<const std::byte>(pixels, y),
                    row_bytes(image));
    }
    Frame frame = new_frame(pixels.width, pixels.height, encoder.pix_fmt);
    frame->colorspace = matrix_or_usual(encoder.colorspace, pixels.width, pixels.height);
    frame->color_range = encoder.color_range;
    frame->chroma_location = encoder.chroma_sample_location;
    // Only chroma is resampled. A cubic with B = -1 and C = 3/4 nearly undoes the linear
    // interpolation of readers and players: a round trip is 7 dB closer than with the default.
    scaler_->scaler_params[0] = -1;
    scaler_->scaler_params[1] = 0.75;
    check(sws_scale_frame(scaler_.get(), frame.get(), rgb_.get()), context_);
    frame->colorspace = encoder.colorspace;
    frame->color_primaries = encoder.color_primaries;
    frame->color_trc = encoder.color_trc;
    frame->sample_aspect_ratio = encoder.sample_aspect_ratio;
    return frame;
}

}  // namespace windrow::detail::video
