// The reader decodes ahead and each writer encodes behind, on threads of their own, so this plain
// loop overlaps all three.
#include <algorithm>
#include <future>
#include <windrow/video.hpp>

#include "jobs/run.hpp"
#include "media.hpp"
#include "saves.hpp"

namespace windrow::cli {

RunReport process_video(const Job& job, Item& item, const Settings& settings,
                        const VideoHooks& hooks) {
    const int threads = settings.run.cpu.threads;
    VideoReader reader = naming_max_pixels([&] {
        return VideoReader(item.input, {settings.read.max_pixels, threads, settings.deinterlace});
    });
    const VideoInfo info = reader.info();
    VideoWriteOptions encoding = settings.video;
    encoding.format = info.format;
    encoding.source_pixel_format = info.pixel_format;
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
    // A writer copies what it is given, and a GPU should not stand idle for that.
    std::future<void> writing = std::async(std::launch::deferred, [] {});
    std::int64_t done = 0;
    hooks.progress(done, info.expected_frames);
    while (const std::optional<VideoFrame> frame =
               naming_max_pixels([&] { return reader.read(); })) {
        std::vector<Image> pictures;
        // After a GPU failure, this frame and the rest are done on the CPU.
        report = detail::run_from(report, settings.run, [&](const Device& device) {
            pictures = filter(frame->image(device));
            for (Image& picture : pictures) {
                picture = picture.to(host);
            }
        });
        writing.get();
        writing = std::async(std::launch::async, [&writers, pictures, frame = *frame] {
            for (std::size_t i = 0; i < writers.size(); ++i) {
                writers[i].write(pictures[i], frame.timestamp(), frame.duration());
            }
        });
        ++done;
        hooks.progress(done, done <= info.expected_frames ? info.expected_frames : 0);
    }
    writing.get();
    std::ranges::copy(reader.notes(), std::back_inserter(item.notes));
    for (VideoWriter& writer : writers) {
        writer.finish();
        for (const std::string& note : writer.notes()) {
            add_note(item, note);
        }
    }
    item.facts.emplace_back("frames", done);
    return report;
}

}  // namespace windrow::cli
