#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "job.hpp"

// Loading FFmpeg and ONNX Runtime takes longer than segmenting a photo. So the command is two
// programs made from the same code: `windrow` links neither, and hands its arguments over to
// `windrow-media`, which links both, when it meets a video or a model.
namespace windrow::cli {

struct VideoHooks {
    std::function<RunReport(const VideoInfo& info)> choose_device;
    /// Gets the frames that are done, and those expected in all, or 0 if that is unknown.
    std::function<void(std::int64_t done, std::int64_t expected)> progress;
};

/// What needs those libraries. A null member is one that this program lacks.
struct Media {
    std::unique_ptr<Job> (*upscale_job)() = nullptr;
    /// Puts the item's video through job.frame_filter(), and writes its outputs.
    RunReport (*process_video)(const Job& job, Item& item, const Settings& settings,
                               const VideoHooks& hooks) = nullptr;
};

/// The whole command. It ends the process with its exit status.
[[noreturn]] int run_program(int argc, char** argv, const Media& media);

}  // namespace windrow::cli
