#pragma once

#include <array>
#include <deque>
#include <string>

#include "io/video/ffmpeg.hpp"

extern "C" {
#include <libavfilter/avfilter.h>
}

namespace windrow::detail::video {

/// Makes progressive frames of those that are marked as interlaced, with FFmpeg's bwdif filter.
/// Others pass unchanged, and all keep their order.
class Deinterlacer {
public:
    /// Frames come and go with times in `time_base`.
    Deinterlacer(bool frame_for_each_field, AVRational time_base, int threads, std::string context);

    /// The filter needs a few rows and columns of every plane.
    static bool takes(const AVFrame& frame) { return frame.width >= 8 && frame.height >= 16; }

    /// Null is the end.
    void push(Frame frame);
    /// Null if none is ready.
    Frame pop();

private:
    void start(const AVFrame& frame);
    void filter(AVFrame* frame);

    bool frame_for_each_field_;
    AVRational time_base_;
    int threads_;
    std::string context_;
    std::unique_ptr<AVFilterGraph, Releaser<avfilter_graph_free>> graph_;
    AVFilterContext* source_ = nullptr;
    AVFilterContext* sink_ = nullptr;
    std::array<int, 5> layout_{};  ///< Of the frames that the graph was made for.
    std::deque<Frame> ready_;
};

inline bool is_interlaced(const AVFrame& frame) {
    return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
}

}  // namespace windrow::detail::video
