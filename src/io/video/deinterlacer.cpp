#include "io/video/deinterlacer.hpp"

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

#include "core/fail.hpp"

namespace windrow::detail::video {
namespace {

std::array<int, 5> layout_of(const AVFrame& frame) {
    return {frame.width, frame.height, frame.format, frame.colorspace, frame.color_range};
}

}  // namespace

Deinterlacer::Deinterlacer(bool frame_for_each_field, AVRational time_base, int threads,
                           std::string context)
    : frame_for_each_field_(frame_for_each_field),
      time_base_(time_base),
      threads_(threads),
      context_(std::move(context) + ": cannot deinterlace") {}

void Deinterlacer::push(Frame frame) {
    if (graph_ && (!frame || layout_of(*frame) != layout_)) {
        filter(nullptr);
        graph_.reset();
    }
    if (frame && !graph_ && is_interlaced(*frame)) {
        start(*frame);
    }
    if (graph_) {
        filter(frame.get());
    } else if (frame) {
        ready_.push_back(std::move(frame));
    }
}

Frame Deinterlacer::pop() {
    if (ready_.empty()) {
        return nullptr;
    }
    Frame frame = std::move(ready_.front());
    ready_.pop_front();
    return frame;
}

void Deinterlacer::start(const AVFrame& frame) {
    graph_.reset(allocated(avfilter_graph_alloc()));
    graph_->nb_threads = threads_;
    layout_ = layout_of(frame);
    AVFilterContext* last = nullptr;
    const auto append = [&](const char* name, const std::string& options) {
        AVFilterContext* added = nullptr;
        check(avfilter_graph_create_filter(&added, avfilter_get_by_name(name), name,
                                           options.c_str(), nullptr, graph_.get()),
              context_);
        check(last != nullptr ? avfilter_link(last, 0, added, 0) : 0, context_);
        return last = added;
    };
    source_ = append(
        "buffer", concat("video_size=", frame.width, "x", frame.height, ":pix_fmt=", frame.format,
                         ":colorspace=", frame.colorspace, ":range=", frame.color_range,
                         ":time_base=", time_base_.num, "/", time_base_.den));
    append("bwdif",
           concat("deint=interlaced:mode=", frame_for_each_field_ ? "send_field" : "send_frame"));
    sink_ = append("buffersink", "");
    check(avfilter_graph_config(graph_.get(), nullptr), context_);
}

void Deinterlacer::filter(AVFrame* frame) {
    check(av_buffersrc_add_frame(source_, frame), context_);
    while (true) {
        Frame result(allocated(av_frame_alloc()));
        const int status = av_buffersink_get_frame(sink_, result.get());
        if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) {
            return;
        }
        check(status, context_);
        const AVRational filtered = av_buffersink_get_time_base(sink_);
        if (result->pts != AV_NOPTS_VALUE) {
            result->pts = av_rescale_q(result->pts, filtered, time_base_);
        }
        result->duration = av_rescale_q(result->duration, filtered, time_base_);
        ready_.push_back(std::move(result));
    }
}

}  // namespace windrow::detail::video
