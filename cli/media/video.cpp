// The reader decodes ahead and each writer encodes behind, on threads of their own, so this plain
// loop overlaps all three.
#include <windrow/video.hpp>

#include "jobs/run.hpp"
#include "media.hpp"

namespace windrow::cli {

RunReport process_video(const Job& job, Item& item, const Settings& settings,
                        const VideoHooks& hooks) {
    const int threads = settings.run.cpu.threads;
    VideoReader reader(item.input, {.max_pixels = settings.read.max_pixels, .threads = threads});
    const VideoInfo info = reader.info();
    VideoWriteOptions encoding = settings.video;
    encoding.format = info.format;
    encoding.audio_from = item.input;
    encoding.threads = threads;
    std::vector<VideoWriter> writers;
    writers.reserve(item.outputs.size());
    for (const Output& output : item.outputs) {
        writers.emplace_back(output.path, encoding);
    }

    RunReport report = hooks.choose_device(info);
    const Device host = Device::cpu(settings.run.cpu);
    const FrameFilter filter = job.frame_filter(item);
    std::int64_t done = 0;
    hooks.progress(done, info.expected_frames);
    while (const std::optional<VideoFrame> frame = reader.read()) {
        std::vector<Image> pictures;
        // After a GPU failure, this frame and the rest are done on the CPU.
        report = detail::run_from(report, settings.run, [&](const Device& device) {
            pictures = filter(frame->image(device));
            for (Image& picture : pictures) {
                picture = picture.to(host);
            }
        });
        for (std::size_t i = 0; i < writers.size(); ++i) {
            writers[i].write(pictures[i], frame->timestamp(), frame->duration());
        }
        ++done;
        hooks.progress(done, done <= info.expected_frames ? info.expected_frames : 0);
    }
    for (VideoWriter& writer : writers) {
        writer.finish();
    }
    item.facts.emplace_back("frames", done);
    return report;
}

}  // namespace windrow::cli
