#pragma once

namespace windrow::cli {

/// From its making on, a GPU that its driver has reset throws ErrorCode::device_lost, where
/// wgpu-native would print a backtrace and abort.
///
/// To keep that backtrace off the screen, what libraries write to standard error is held back. It
/// is shown at a real abort, or when this ends if there has been no reset.
class SurviveGpuResets {
public:
    SurviveGpuResets();
    SurviveGpuResets(const SurviveGpuResets&) = delete;
    SurviveGpuResets& operator=(const SurviveGpuResets&) = delete;
    ~SurviveGpuResets();
};

/// The descriptor of standard error for the command's own messages, which are never held back.
int message_descriptor();

}  // namespace windrow::cli
