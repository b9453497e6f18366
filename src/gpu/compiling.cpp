#include "gpu/compiling.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "cpu/parallel.hpp"
#include "gpu/queue.hpp"

namespace windrow::detail::gpu {
namespace {

// Waiting commands keep their temporaries out of the pool.
constexpr std::int64_t most_bytes_while_waiting = 256 << 20;

struct Waiting {
    std::shared_ptr<GpuDevice> device;
    std::int64_t live_bytes_before = 0;
    std::vector<std::shared_ptr<const Pipeline>> pipelines;
    std::vector<Command> commands;
};

// No destructors, so that operations still work while a thread ends.
thread_local int open_recorders = 0;
thread_local Waiting* waiting = nullptr;
thread_local SpoiledResults* spoiled = nullptr;

bool has_idle_core(GpuDevice& device) {
    const auto running = waiting == nullptr
                             ? 0
                             : std::ranges::count_if(waiting->pipelines, [](const auto& pipeline) {
                                   return !pipeline->is_ready;
                               });
    return running + 1 < cpu::thread_count(device.self());
}

void spoil_results(const std::vector<Command>& dropped, const std::exception_ptr& failure) {
    for (const Command& command : dropped) {
        for (const Array& array : command.arrays) {
            if (command.writes(*buffer_of(array))) {
                allocation_of(array).failure = failure;
                if (spoiled != nullptr) {
                    spoiled->add(array);
                }
            }
        }
    }
}

}  // namespace

void begin_recording() { ++open_recorders; }

void end_recording() noexcept {
    --open_recorders;
    try {
        release_waiting_commands();
    } catch (const std::exception&) {
        return;  // The operation's results have the error.
    }
}

void start_build(GpuDevice& device, Pipeline& pipeline, std::function<void()> build) {
    // An application's device compiles one kernel at a time, under the lock of its error scopes.
    const bool aside = open_recorders > 0 && !device.is_adopted() && has_idle_core(device);
    pipeline.built =
        std::async(aside ? std::launch::async | std::launch::deferred : std::launch::deferred,
                   [build = std::move(build)]() mutable { std::exchange(build, nullptr)(); });
}

void await_build(GpuDevice& device, const std::shared_ptr<const Pipeline>& pipeline) {
    const std::shared_future<void> built = pipeline->built;
    if (open_recorders == 0 || (waiting != nullptr && waiting->device.get() != &device) ||
        built.wait_for(std::chrono::seconds(0)) != std::future_status::timeout) {
        built.get();
        return;
    }
    if (waiting == nullptr) {
        waiting = new Waiting{device.shared_from_this(), device.memory->live_bytes};
    }
    if (std::ranges::count(waiting->pipelines, pipeline) == 0) {
        waiting->pipelines.push_back(pipeline);
    }
}

void hold_when_built(GpuDevice& device, std::vector<Command>& commands) {
    // An inner operation's end may have dropped the wait for a kernel, with its error.
    for (const Command& command : commands) {
        if (command.pipeline && !command.pipeline->is_ready) {
            await_build(device, command.pipeline);
        }
    }
    if (waiting == nullptr || waiting->device.get() != &device) {
        device.queue().hold(commands);
        return;
    }
    require_live_buffers(commands);
    std::ranges::move(commands, std::back_inserter(waiting->commands));
    if (device.memory->live_bytes - waiting->live_bytes_before > most_bytes_while_waiting) {
        release_waiting_commands();
    }
}

void release_waiting_commands() {
    if (waiting == nullptr) {
        return;
    }
    const std::unique_ptr<Waiting> released(std::exchange(waiting, nullptr));
    for (const auto& pipeline : released->pipelines) {
        std::shared_future(pipeline->built).wait();  // All of them, before one throws.
    }
    try {
        for (const auto& pipeline : released->pipelines) {
            std::shared_future(pipeline->built).get();
        }
        released->device->queue().hold(released->commands);
    } catch (...) {
        spoil_results(released->commands, std::current_exception());
        throw;
    }
}

void release_waiting_commands(const Buffer& buffer) {
    if (waiting != nullptr && std::ranges::any_of(waiting->commands, [&](const Command& command) {
            return command.uses(buffer);
        })) {
        release_waiting_commands();
    }
}

SpoiledResults::SpoiledResults() : outer_(std::exchange(spoiled, this)) {}

SpoiledResults::~SpoiledResults() { spoiled = outer_; }

void SpoiledResults::throw_if_kept() const {
    for (const auto& weak : allocations_) {
        if (const auto kept = weak.lock()) {
            std::rethrow_exception(static_cast<const GpuAllocation&>(*kept).failure);
        }
    }
}

}  // namespace windrow::detail::gpu
