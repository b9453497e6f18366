#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "core/device_state.hpp"
#include "gpu/encoder.hpp"
#include "gpu/riders.hpp"

namespace windrow::detail::gpu {

/// A device's one place that submits, and its one door for waits. Safe to use from any thread.
///
/// A submit costs more than a short operation, so operations' commands are held for others to join
/// them. They go out ahead of whatever needs them, or as end_operation() decides.
class Queue {
public:
    /// Names a submit. 0 names none.
    using Ticket = WGPUSubmissionIndex;

    explicit Queue(GpuDevice& device);

    /// Gives an operation's commands their place in the order, and leaves `commands` empty.
    void hold(std::vector<Command>& commands);
    /// The flush policy. An error stays for the next submit to throw, as the commands do.
    void end_operation() noexcept;
    /// Submits the held commands, and from now on each operation's as it ends, for an application
    /// that uses the queue or the buffers too.
    void stop_holding();

    /// Submits a user's commands after the held ones, in as many parts as their length needs.
    void submit(std::span<const Command> commands, const std::string& label);
    /// The same, but waits, and gives one timing for each command.
    std::vector<Timing> submit_timed(std::span<const Command> commands, const std::string& label);
    /// Submits the held commands and then what `encode` adds, unless WebGPU finds it invalid.
    Ticket submit(std::string_view label, const std::function<void(WGPUCommandEncoder)>& encode,
                  ErrorCode code = ErrorCode::internal);
    /// Plays commands into an application's encoder. Keep the result until that is submitted.
    Array play_into(WGPUCommandEncoder target, std::span<const Command> commands,
                    const std::string& label);

    /// Writes a few words after the work so far, without a submit where it can.
    void write(const Array& array, std::span<const std::byte> words);
    /// Submits a copy between a staging buffer and the whole words that hold an array.
    void transfer(const std::shared_ptr<StagingBuffer>& staging, const Array& array);
    /// The same for one of a stream of frames. If the GPU is a frame behind, nothing is lost by
    /// putting the copy off, so it is left to ride along with later kernels.
    void stream(const std::shared_ptr<StagingBuffer>& staging, const Array& array);
    /// Submits what is left of a staging buffer's transfer.
    void submit_transfer_of(const Buffer& staging);

    /// Lets finished work call its callbacks.
    void poll();
    /// The door: returns once `done`, which a callback makes true when `ticket` has run.
    void wait_until(Ticket ticket, const std::function<bool()>& done);
    /// Waits for all work, the held commands included.
    void wait();
    void wait_for_submitted();
    /// Whether somebody has waited for the last submit.
    [[nodiscard]] bool is_known_idle() const { return last_waited_for_ == last_submit_; }

    /// Lets go of all that would keep a freed buffer alive.
    void release_buffers();

    void start_profile();
    std::vector<Timing> stop_profile();

    /// An application's device has one stack of error scopes, which this guards too.
    std::recursive_mutex mutex;
    Countdown injected_destruction;
    Countdown injected_loss_report;
    /// For tests: every transfer that can ride does, on any kind of device.
    bool injected_backlog = false;

private:
    using Flag = std::shared_ptr<std::atomic<bool>>;

    /// Holds the rest of every transfer that was put off, after this thread's waiting commands.
    void hold_everything();
    /// Becomes true when what has been submitted so far is done.
    Flag flag_submitted_work();
    bool is_behind(bool for_upload);
    /// Makes a transfer a rider, unless commands may not be held.
    bool put_off(const std::shared_ptr<StagingBuffer>& staging, const Array& array);

    void flush();
    Ticket send_held(std::string_view label, const std::function<void(WGPUCommandEncoder)>& encode,
                     ErrorCode code = ErrorCode::internal);
    /// One submit, which must not overtake held commands.
    Ticket send(std::string_view label, const std::function<void(WGPUCommandEncoder)>& encode,
                ErrorCode code);
    /// One submit, which must not overtake held commands either. Waits.
    std::vector<Timing> send_timed(std::span<const Command> commands, const std::string& label);

    GpuDevice& device_;
    QueueHandle handle_;
    Encoder encoder_;
    std::vector<Command> held_;
    double held_seconds_ = 0;
    double unwaited_seconds_ = 0;  ///< Of the commands submitted since the device was known idle.
    bool holds_;
    int unsubmitted_writes_ = 0;
    std::atomic<Ticket> last_submit_{0};
    std::atomic<Ticket> last_waited_for_{0};
    std::optional<std::vector<Timing>> profile_;

    Riders riders_;
    Flag last_frame_done_;
    Flag frame_before_done_;
};

}  // namespace windrow::detail::gpu
