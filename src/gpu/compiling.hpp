#pragma once

#include <functional>

#include "gpu/commands.hpp"

// A driver takes tens of milliseconds for a kernel, and an operation may have twenty. So while a
// thread has a Recorder, its new kernels compile side by side, and its commands wait here for them.
// The queue never sees a kernel that is not ready, so no other thread is held up or meets the
// error.
namespace windrow::detail::gpu {

/// A Recorder's constructor and destructor call these. The second releases the waiting commands.
void begin_recording();
void end_recording() noexcept;

/// Runs `build` on an idle core if this thread is recording, and otherwise leaves it for
/// await_build() to run.
void start_build(GpuDevice& device, Pipeline& pipeline, std::function<void()> build);

/// Waits for the pipeline, or has this thread's next commands wait if it is recording.
void await_build(GpuDevice& device, const std::shared_ptr<const Pipeline>& pipeline);

/// Queue::hold(), now or once this thread's kernels are ready. Throws if one of theirs failed.
void hold_when_built(GpuDevice& device, std::vector<Command>& commands);

/// Waits for this thread's kernels, and gives its waiting commands their place in the queue. If a
/// kernel failed, drops them all and throws, as does any later use of an array that they write.
void release_waiting_commands();

/// The same, but only if one of them uses `buffer`.
void release_waiting_commands(const Buffer& buffer);

/// While it lives, notes the arrays whose commands this thread drops.
class SpoiledResults {
public:
    SpoiledResults();
    SpoiledResults(const SpoiledResults&) = delete;
    SpoiledResults& operator=(const SpoiledResults&) = delete;
    ~SpoiledResults();

    void add(const Array& array) { allocations_.emplace_back(Access::state(array).allocation); }
    /// Throws the error of one that somebody still has.
    void throw_if_kept() const;

private:
    SpoiledResults* outer_;
    std::vector<std::weak_ptr<Allocation>> allocations_;
};

}  // namespace windrow::detail::gpu
