#pragma once

#include "program.hpp"

namespace windrow::cli {

std::unique_ptr<Job> upscale_job();

/// As Media::process_video.
RunReport process_video(const Job& job, Item& item, const Settings& settings,
                        const VideoHooks& hooks);

}  // namespace windrow::cli
