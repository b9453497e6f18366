#include "gpu/queue.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <set>
#include <thread>
#include <utility>

#include "gpu/compiling.hpp"
#include "gpu/durations.hpp"
#include "gpu/staging_buffer.hpp"

namespace windrow::detail::gpu {
namespace {

// Enough to share the cost of a submit, and few enough that the GPU does not wait long for them.
constexpr std::size_t enough_held_commands = 32;
// Lavapipe crashes on tens of thousands. And a timed command takes two of a set's 4,096 queries.
constexpr std::size_t most_commands_per_submit = 2048;
// wgpu holds a buffer for each queue write until the next submit.
constexpr int most_unsubmitted_writes = 64;
// A blocking wait wakes about 0.2 ms late on an H100, which is more than many operations take.
constexpr std::chrono::milliseconds spin_time{20};

/// Whether `next` may join a submit that has `count` commands, which take `seconds`.
bool has_room(std::size_t count, double seconds, const Command& next) {
    return count == 0 ||
           (count < most_commands_per_submit && seconds + next.seconds <= longest_submit_seconds);
}

/// Calls action(part, its seconds) for each submit that the commands need.
template <class Action>
void for_each_part(std::span<const Command> commands, const Action& action) {
    while (!commands.empty()) {
        std::size_t count = 0;
        double seconds = 0;
        while (count < commands.size() && has_room(count, seconds, commands[count])) {
            seconds += commands[count++].seconds;
        }
        action(commands.first(count), seconds);
        commands = commands.subspan(count);
    }
}

std::string timing_label(const Command& command) {
    if (!command.label.empty()) {
        return command.label;
    }
    return command.pipeline                      ? command.pipeline->name
           : command.kind == Command::Kind::copy ? "copy"
                                                 : "clear";
}

/// A software adapter compiles a shader as it first runs it, on a thread of its own, and crashes if
/// the process exits meanwhile. So a thread that submits to one waits for that as it ends. At exit
/// this comes before every static's destructor, which std::atexit cannot promise.
struct LastWait {
    ~LastWait() {
        for (const auto& weak : devices) {
            try {
                if (const auto device = weak.lock()) {
                    device->queue().wait_for_submitted();
                }
            } catch (const std::exception&) {
                continue;  // A lost or inherited device runs nothing.
            }
        }
    }

    std::set<std::weak_ptr<GpuDevice>, std::owner_less<>> devices;
};

thread_local LastWait last_wait;

bool is_last_piece(const Command& command) { return command.completes != nullptr; }

void encode_nothing(WGPUCommandEncoder /*encoder*/) {}

}  // namespace

Queue::Queue(GpuDevice& device)
    : device_(device),
      handle_(wgpuDeviceGetQueue(device.handle())),
      encoder_(device, handle_.get()),
      holds_(!device.is_adopted()) {}

void Queue::hold(std::vector<Command>& commands) {
    device_.require_usable();
    require_live_buffers(commands);
    // Freed after the lock is released, and only once all their commands have a place.
    std::vector<std::vector<Array>> claims;
    claims.reserve(commands.size());
    const std::scoped_lock lock(mutex);
    for (Command& command : commands) {
        if (command.kind == Command::Kind::nothing) {
            continue;
        }
        if (!has_room(held_.size(), held_seconds_, command)) {
            flush();
        }
        const std::size_t first = held_.size();
        riders_.precede(command, held_);
        claims.push_back(std::move(command.arrays));
        held_seconds_ += command.seconds;
        held_.push_back(std::move(command));
        // The host gets its memory back only when a whole submit is done.
        if (std::ranges::any_of(std::span(held_).subspan(first), is_last_piece)) {
            flush();
        }
    }
    commands.clear();
}

void Queue::end_operation() noexcept {
    try {
        device_.require_usable();
        const std::scoped_lock lock(mutex);
        // An idle GPU starts at once on what outlasts a submit. A busy one is sent more when there
        // is as much again, so a caller who now turns to other work leaves at most half behind.
        const double busy_seconds = is_known_idle() ? 0 : unwaited_seconds_;
        if (!holds_ || held_.size() >= enough_held_commands ||
            held_seconds_ >=
                std::clamp(busy_seconds, submit_cost_seconds, longest_submit_seconds)) {
            flush();
        }
    } catch (const std::exception&) {
        return;
    }
}

void Queue::hold_everything() {
    device_.require_usable();
    release_waiting_commands();
    const std::scoped_lock lock(mutex);
    riders_.finish_all(held_);
}

void Queue::stop_holding() {
    device_.require_usable();
    const std::scoped_lock lock(mutex);
    hold_everything();
    flush();
    holds_ = false;
}

void Queue::flush() {
    if (held_.empty()) {
        return;
    }
    if (!profile_) {
        send_held("queued operations", encode_nothing);
        return;
    }
    held_seconds_ = 0;
    std::vector<Timing>& profile = *profile_;
    std::ranges::move(send_timed(std::exchange(held_, {}), {}), std::back_inserter(profile));
}

Queue::Ticket Queue::submit(std::string_view label,
                            const std::function<void(WGPUCommandEncoder)>& encode, ErrorCode code) {
    hold_everything();
    const std::scoped_lock lock(mutex);
    return send_held(label, encode, code);
}

Queue::Ticket Queue::send_held(std::string_view label,
                               const std::function<void(WGPUCommandEncoder)>& encode,
                               ErrorCode code) {
    device_.require_usable();
    if (profile_) {
        flush();
    }
    const Ticket ticket = send(
        label,
        [&](WGPUCommandEncoder target) {
            encoder_.play(held_, {}, target);
            encode(target);
        },
        code);
    std::vector<std::shared_ptr<StagingBuffer>> completed;
    for (Command& command : held_) {
        if (command.completes) {
            completed.push_back(std::move(command.completes));
        }
    }
    held_.clear();
    unwaited_seconds_ += std::exchange(held_seconds_, 0);
    for (const auto& staging : completed) {
        staging->map_after(device_, ticket);
    }
    return ticket;
}

void Queue::submit(std::span<const Command> commands, const std::string& label) {
    device_.require_usable();
    if (std::ranges::all_of(commands, [](auto& c) { return c.kind == Command::Kind::nothing; })) {
        return;
    }
    release_waiting_commands();
    const std::scoped_lock lock(mutex);
    if (profile_) {
        std::vector<Timing>& profile = *profile_;
        std::ranges::move(submit_timed(commands, label), std::back_inserter(profile));
        return;
    }
    require_live_buffers(commands);
    if (!riders_.empty()) {
        for (const Command& command : commands) {
            for (const Range& range : command.ranges) {
                riders_.finish(*range.buffer, held_);
            }
        }
    }
    flush();
    for_each_part(commands, [&](std::span<const Command> part, double seconds) {
        send(
            label, [&](WGPUCommandEncoder target) { encoder_.play(part, label, target); },
            ErrorCode::invalid_argument);
        unwaited_seconds_ += seconds;
    });
}

std::vector<Timing> Queue::submit_timed(std::span<const Command> commands,
                                        const std::string& label) {
    device_.require_usable();
    if (!device_.info.timestamps) {
        fail(ErrorCode::unsupported, "submit_timed: ", device_.info.name, " has no timestamps");
    }
    require_live_buffers(commands);
    hold_everything();
    const std::scoped_lock lock(mutex);
    flush();
    std::vector<Timing> all;
    for_each_part(commands, [&](std::span<const Command> part, double /*seconds*/) {
        const std::vector<Timing> timings = send_timed(part, label);
        all.insert(all.end(), timings.begin(), timings.end());
    });
    return all;
}

Queue::Ticket Queue::send(std::string_view label,
                          const std::function<void(WGPUCommandEncoder)>& encode, ErrorCode code) {
    if (injected_destruction.fires()) {
        wgpuDeviceDestroy(device_.handle());
    }
    if (injected_loss_report.fires()) {
        device_.lost = true;
    }
    CommandBufferHandle commands;
    device_.checked(code, label.empty() ? "batch" : label, [&] {
        const WGPUCommandEncoderDescriptor descriptor{.label = to_wgpu(label)};
        const EncoderHandle target(wgpuDeviceCreateCommandEncoder(device_.handle(), &descriptor));
        device_.require_usable();  // Creating an encoder is what reveals a lost device.
        encode(target.get());
        commands.reset(wgpuCommandEncoderFinish(target.get(), nullptr));
    });
    if (device_.info.kind == DeviceKind::software_gpu && !device_.is_adopted()) {
        last_wait.devices.emplace(device_.weak_from_this());
    }
    if (is_known_idle()) {
        unwaited_seconds_ = 0;
    }
    WGPUCommandBuffer buffer = commands.get();
    device_.call_driver([&] { last_submit_ = wgpuQueueSubmitForIndex(handle_.get(), 1, &buffer); });
    unsubmitted_writes_ = 0;
    ++device_.submits;
    return last_submit_;
}

std::vector<Timing> Queue::send_timed(std::span<const Command> commands, const std::string& label) {
    std::vector<std::uint64_t> ticks(2 * commands.size());
    const auto count = static_cast<std::uint32_t>(ticks.size());
    const Array resolved = Array::empty(device_.self(), DType::u32, {2 * std::ssize(ticks)});
    const auto encode = [&](WGPUCommandEncoder target) {
        const WGPUQuerySetDescriptor descriptor{.type = WGPUQueryType_Timestamp, .count = count};
        const QuerySetHandle queries(wgpuDeviceCreateQuerySet(device_.handle(), &descriptor));
        encoder_.play(commands, label, target, queries.get());
        wgpuCommandEncoderResolveQuerySet(target, queries.get(), 0, count, live_buffer(resolved),
                                          0);
    };
    send(label, encode, ErrorCode::invalid_argument);
    resolved.read_bytes(std::as_writable_bytes(std::span(ticks)));

    const double seconds_per_tick = 1e-9 * wgpuQueueGetTimestampPeriod(handle_.get());
    std::vector<Timing> timings;
    for (std::size_t index = 0; index < commands.size(); ++index) {
        const std::uint64_t begin = ticks[2 * index];
        const std::uint64_t end = std::max(begin, ticks[(2 * index) + 1]);
        timings.push_back(
            {timing_label(commands[index]), static_cast<double>(end - begin) * seconds_per_tick});
    }
    return timings;
}

Array Queue::play_into(WGPUCommandEncoder target, std::span<const Command> commands,
                       const std::string& label) {
    require_live_buffers(commands);
    hold_everything();
    const std::vector<std::byte> packed = encoder_.packed_params(commands);
    Array params = upload(device_.self(), packed, DType::u8, {std::ssize(packed)});
    const std::scoped_lock lock(mutex);
    device_.checked(ErrorCode::invalid_argument, "record",
                    [&] { encoder_.play_with(*buffer_of(params), commands, label, target); });
    return params;
}

void Queue::write(const Array& array, std::span<const std::byte> words) {
    device_.require_usable();
    const Buffer& buffer = *buffer_of(array);
    release_waiting_commands(buffer);
    const std::scoped_lock lock(mutex);
    riders_.finish(buffer, held_);
    // WebGPU does a write ahead of the next submit, so it would overtake held commands.
    if (std::ranges::any_of(held_, [&](const Command& command) { return command.uses(buffer); })) {
        flush();
    }
    device_.checked(ErrorCode::internal, "write", [&] {
        WGPUBuffer target = live_buffer(array);
        device_.call_driver([&] {
            wgpuQueueWriteBuffer(handle_.get(), target, Access::state(array).offset, words.data(),
                                 words.size());
        });
    });
    // If a buffer is destroyed with a write pending, the next submit aborts.
    if (++unsubmitted_writes_ >= most_unsubmitted_writes || buffer.adopted) {
        send_held("write", encode_nothing);
    }
}

void Queue::poll() {
    device_.require_usable();
    // Its result is of no use: it can be true while work is still running.
    device_.call_driver([&] { wgpuDevicePoll(device_.handle(), false, nullptr); });
}

void Queue::wait_until(Ticket ticket, const std::function<bool()>& done) {
    if (ticket > last_waited_for_) {
        last_waited_for_ = ticket;
    }
    // A software adapter needs the core that spinning would take.
    const bool spins = device_.info.kind != DeviceKind::software_gpu;
    const auto spin_end = std::chrono::steady_clock::now() + spin_time;
    while (!done()) {
        if (ticket == 0 || (spins && std::chrono::steady_clock::now() < spin_end)) {
            poll();
        } else {
            device_.require_usable();
            device_.call_driver([&] { wgpuDevicePoll(device_.handle(), true, &ticket); });
        }
        if (!done()) {
            std::this_thread::yield();  // Another thread's poll may be about to run the callback.
        }
    }
}

void Queue::wait() {
    hold_everything();
    {
        const std::scoped_lock lock(mutex);
        if (unsubmitted_writes_ > 0 || device_.is_adopted() || !held_.empty()) {
            send_held("wait", encode_nothing);
        }
    }
    wait_for_submitted();
}

void Queue::wait_for_submitted() {
    device_.require_usable();
    std::unique_lock lock(mutex);
    const Ticket last = last_submit_;
    if (last == 0) {
        return;
    }
    const Flag done = flag_submitted_work();
    lock.unlock();
    wait_until(last, [&] { return done->load(); });
}

Queue::Flag Queue::flag_submitted_work() {
    Flag done = std::make_shared<std::atomic<bool>>();
    wgpuQueueOnSubmittedWorkDone(
        handle_.get(),
        {.mode = WGPUCallbackMode_AllowSpontaneous,
         .callback = [](WGPUQueueWorkDoneStatus, void* flag,
                        void*) { **std::unique_ptr<Flag>(static_cast<Flag*>(flag)) = true; },
         .userdata1 = new Flag(done)});
    return done;
}

void Queue::release_buffers() {
    const std::scoped_lock lock(mutex);
    riders_.finish_all(held_);
    if (device_.lost) {
        held_.clear();
    }
    flush();
    encoder_.forget_bind_groups();
}

void Queue::start_profile() {
    const std::scoped_lock lock(mutex);
    hold_everything();
    flush();
    profile_.emplace();
}

std::vector<Timing> Queue::stop_profile() {
    const std::scoped_lock lock(mutex);
    flush();
    return std::exchange(profile_, std::nullopt).value_or(std::vector<Timing>());
}

}  // namespace windrow::detail::gpu
