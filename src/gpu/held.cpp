#include "gpu/held.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <thread>
#include <utility>

#include "core/arrays.hpp"
#include "gpu/shaders.hpp"

namespace windrow::detail::gpu {
namespace {

// Enough to share the cost of a submit, and few enough that the GPU does not wait long for them.
constexpr std::size_t max_held_commands = 32;
constexpr std::chrono::microseconds max_delay{200};
// Work on this much memory outlasts a submit, so an idle GPU had better start on it at once.
constexpr std::int64_t long_work_bytes = 32 << 20;

/// One thread that submits what callers have left behind.
class Timer {
public:
    void set(const Device& device) {
        const std::scoped_lock lock(mutex_);
        if (!started_) {
            std::thread([this] { run(); }).detach();
            started_ = true;
            // The driver shuts down at exit, and must not be called then.
            std::atexit([] { process_wide<Timer>().stop(); });
        }
        due_.push_back(device);
        was_set_.notify_one();
    }

private:
    [[noreturn]] void run() {
        for (;;) {
            std::unique_lock lock(mutex_);
            was_set_.wait(lock, [&] { return !due_.empty(); });
            lock.unlock();
            std::this_thread::sleep_for(max_delay);

            const std::scoped_lock submitting(submitting_);
            lock.lock();
            const std::vector<Device> due = std::exchange(due_, {});
            lock.unlock();
            for (const Device& device : due) {
                if (!ring(gpu_of(device))) {
                    set(device);
                }
            }
        }
    }

    /// Whether it is done. A caller that is still at work submits more cheaply by itself.
    static bool ring(GpuDevice& device) {
        const std::unique_lock lock(device.queue_mutex, std::try_to_lock);
        if (!lock || std::chrono::steady_clock::now() - device.held->since < max_delay) {
            return false;
        }
        device.held->timer_set = false;
        try {
            device.submit_held();
        } catch (const std::exception&) {
            // The commands stay, so the caller's next use of the queue meets the error itself.
            if (device.lost) {
                device.held->commands.clear();
            }
        }
        return true;
    }

    void stop() { submitting_.lock(); }

    std::mutex mutex_;
    std::condition_variable was_set_;
    std::vector<Device> due_;
    bool started_ = false;
    std::mutex submitting_;
};

/// The same bytes, without a claim on them. Their block returns to the pool when its owners are
/// done, as after a real submit: whoever gets it next comes later in the queue.
Array unpooled(const Array& array) {
    const GpuBlock& owner = block_of(array);
    auto block = std::make_shared<GpuBlock>();
    wgpuBufferAddRef(owner.buffer.get());
    block->buffer.reset(owner.buffer.get());
    block->id = owner.id;
    const ArrayState& state = Access::state(array);
    return Access::array({state.device, std::move(block), state.offset, state.dtype, state.shape});
}

bool is_long(const Command& command) {
    return std::ranges::any_of(command.arrays, [](const Array& array) {
        return capacity_bytes(array) >= long_work_bytes;
    });
}

}  // namespace

void submit_soon(Batch& batch) {
    const Device& device = Access::device(batch);
    GpuDevice& state = gpu_of(device);
    state.require_usable();
    const std::scoped_lock lock(state.queue_mutex);
    Held& held = *state.held;
    if (held.refused || state.profile ||
        (state.is_known_idle() && std::ranges::any_of(Access::commands(batch), is_long))) {
        batch.submit();
        return;
    }
    finish_before_exit(device);
    std::vector<Command> commands = take_commands(batch);
    for (Command& command : commands) {
        for (Array& array : command.arrays) {
            array = unpooled(array);
        }
    }
    if (!held.timer_set) {
        process_wide<Timer>().set(device);
        held.timer_set = true;
    }
    if (held.commands.empty()) {
        held.since = std::chrono::steady_clock::now();
    }
    held.commands.insert(held.commands.end(), std::make_move_iterator(commands.begin()),
                         std::make_move_iterator(commands.end()));
    if (held.commands.size() >= max_held_commands) {
        state.submit_held();
    }
}

void stop_holding(GpuDevice& device) {
    device.require_usable();
    const std::scoped_lock lock(device.queue_mutex);
    device.submit_held();
    device.held->refused = true;
}

}  // namespace windrow::detail::gpu
