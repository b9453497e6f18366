#include "io/video/side_data.hpp"

#include <cmath>

extern "C" {
#include <libavutil/mastering_display_metadata.h>
#include <libavutil/stereo3d.h>
}

namespace windrow::detail::video {
namespace {

/// The units in which HEVC and MP4 store them.
constexpr int chromaticity_steps = 50'000;
constexpr int luminance_steps = 10'000;

const AVPacketSideData* side_data_of(const AVStream& stream, AVPacketSideDataType type) {
    return av_packet_side_data_get(stream.codecpar->coded_side_data,
                                   stream.codecpar->nb_coded_side_data, type);
}

template <class T>
const T* find(const AVStream& stream, AVPacketSideDataType in_stream, const AVFrame& frame,
              AVFrameSideDataType in_frame) {
    if (const AVPacketSideData* const side = side_data_of(stream, in_stream)) {
        return reinterpret_cast<const T*>(side->data);
    }
    const AVFrameSideData* const side = av_frame_get_side_data(&frame, in_frame);
    return side != nullptr ? reinterpret_cast<const T*>(side->data) : nullptr;
}

template <class T>
T& add(AVCodecContext& encoder, AVFrameSideDataType type) {
    AVFrameSideData* const side = allocated(av_frame_side_data_new(
        &encoder.decoded_side_data, &encoder.nb_decoded_side_data, type, sizeof(T), 0));
    return *new (side->data) T{};
}

AVRational in_steps(double value, int steps) {
    return {static_cast<int>(std::lround(value * steps)), steps};
}

}  // namespace

void read_hdr_data(const AVStream& stream, const AVFrame& first, VideoFormat& format) {
    if (const auto* const display =
            find<AVMasteringDisplayMetadata>(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, first,
                                             AV_FRAME_DATA_MASTERING_DISPLAY_METADATA)) {
        MasteringDisplay& kept = format.mastering_display;
        for (std::size_t i = 0; display->has_primaries != 0 && i < kept.chromaticities.size();
             ++i) {
            const AVRational* const xy =
                i < 3 ? display->display_primaries[i] : display->white_point;
            kept.chromaticities[i] = {av_q2d(xy[0]), av_q2d(xy[1])};
        }
        if (display->has_luminance != 0) {
            kept.min_luminance = av_q2d(display->min_luminance);
            kept.max_luminance = av_q2d(display->max_luminance);
        }
    }
    if (const auto* const light = find<AVContentLightMetadata>(
            stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, first, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL)) {
        format.max_content_light = static_cast<int>(light->MaxCLL);
        format.max_average_light = static_cast<int>(light->MaxFALL);
    }
}

void write_hdr_data(const VideoFormat& format, AVCodecContext& encoder) {
    if (const MasteringDisplay& kept = format.mastering_display; kept != MasteringDisplay{}) {
        auto& display =
            add<AVMasteringDisplayMetadata>(encoder, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
        display.has_primaries = kept.chromaticities != MasteringDisplay{}.chromaticities ? 1 : 0;
        for (std::size_t i = 0; i < kept.chromaticities.size(); ++i) {
            AVRational* const xy = i < 3 ? display.display_primaries[i] : display.white_point;
            xy[0] = in_steps(kept.chromaticities[i][0], chromaticity_steps);
            xy[1] = in_steps(kept.chromaticities[i][1], chromaticity_steps);
        }
        display.has_luminance = kept.max_luminance > 0 ? 1 : 0;
        display.min_luminance = in_steps(kept.min_luminance, luminance_steps);
        display.max_luminance = in_steps(kept.max_luminance, luminance_steps);
    }
    if (format.max_content_light > 0 || format.max_average_light > 0) {
        auto& light = add<AVContentLightMetadata>(encoder, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
        light.MaxCLL = format.max_content_light;
        light.MaxFALL = format.max_average_light;
    }
}

bool has_hdr_data(const VideoFormat& format) {
    return format.mastering_display != MasteringDisplay{} || format.max_content_light > 0 ||
           format.max_average_light > 0;
}

void note_side_data(const AVStream& stream, Notes& notes) {
    for (const auto& [type, words] :
         {std::pair{AV_PKT_DATA_DOVI_CONF, "its Dolby Vision data was left out"},
          {AV_PKT_DATA_SPHERICAL, "its label as a spherical video was left out"},
          {AV_PKT_DATA_ICC_PROFILE, "its ICC profile was left out"},
          {AV_PKT_DATA_FRAME_CROPPING, "its frames were not cropped as its container asks"}}) {
        if (side_data_of(stream, type) != nullptr) {
            notes.add(words);
        }
    }
    const AVPacketSideData* const views = side_data_of(stream, AV_PKT_DATA_STEREO3D);
    if (views != nullptr &&
        reinterpret_cast<const AVStereo3D*>(views->data)->type != AV_STEREO3D_2D) {
        notes.add("its label as a 3-D video was left out");
    }
}

void note_side_data(const AVFrame& frame, Notes& notes) {
    for (const auto& [type, words] :
         {std::pair{AV_FRAME_DATA_DOVI_RPU_BUFFER, "its Dolby Vision data was left out"},
          {AV_FRAME_DATA_DYNAMIC_HDR_PLUS, "its HDR10+ data was left out"},
          {AV_FRAME_DATA_DYNAMIC_HDR_VIVID, "its HDR Vivid data was left out"},
          {AV_FRAME_DATA_A53_CC, "the closed captions within its frames were left out"}}) {
        if (av_frame_get_side_data(&frame, type) != nullptr) {
            notes.add(words);
        }
    }
}

}  // namespace windrow::detail::video
