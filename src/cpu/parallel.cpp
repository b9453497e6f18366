#include "cpu/parallel.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/access.hpp"
#include "core/arithmetic.hpp"
#include "core/interrupt.hpp"
#include "cpu/cpu_device.hpp"
#include "cpu/serial.hpp"

namespace windrow::detail::cpu {
namespace {

// On one thread, long work is still cut up so that an interrupt is seen.
constexpr std::int64_t serial_pieces = 8;

thread_local CpuOptions host_options;
thread_local const std::atomic<int>* callers_idle_cores = nullptr;

/// A child forked after oneTBB started has none of its workers, so it runs everything itself.
FirstUser thread_pool;

}  // namespace

HostThreads::HostThreads(const CpuOptions& options)
    : outer_(std::exchange(host_options, options)) {}

HostThreads::~HostThreads() { host_options = outer_; }

SerialWhileBusy::SerialWhileBusy(const std::atomic<int>& idle_cores)
    : outer_(std::exchange(callers_idle_cores, &idle_cores)) {}

SerialWhileBusy::~SerialWhileBusy() { callers_idle_cores = outer_; }

bool is_worker() { return callers_idle_cores != nullptr; }

Device host_of(const Device& device) {
    return device.is_gpu() ? Device::cpu(host_options) : device;
}

int thread_count(const Device& device) { return Access::state(host_of(device))->info.threads; }

void parallel_for(const Device& device, std::int64_t count, std::int64_t grain,
                  const std::function<void(std::int64_t, std::int64_t)>& body) {
    if (count <= 0) {
        return;
    }
    grain = std::max<std::int64_t>(grain, 1);
    const std::int64_t grains = ceil_div(count, grain);
    const auto run_grains = [&](std::int64_t first, std::int64_t last) {
        poll_interrupt();
        body(first * grain, std::min(count, last * grain));
    };
    if (grains == 1) {
        run_grains(0, 1);
        return;
    }
    const Device host = host_of(device);
    auto& state = static_cast<CpuDevice&>(*Access::state(host));
    const bool all_busy = callers_idle_cores != nullptr && *callers_idle_cores <= 0;
    if (state.info.threads == 1 || all_busy || !thread_pool.claim()) {
        const std::int64_t step = ceil_div(grains, serial_pieces);
        for (std::int64_t first = 0; first < grains; first += step) {
            run_grains(first, std::min(grains, first + step));
        }
        return;
    }
    const CpuOptions options = host_options;
    state.arena.execute([&] {
        // Isolated, so that a caller who holds a lock is never handed another caller's task.
        tbb::this_task_arena::isolate([&] {
            tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, grains), [&](const auto& range) {
                const HostThreads inherited(options);
                run_grains(range.begin(), range.end());
            });
        });
    });
}

void parallel_copy(const Device& device, void* destination, const void* source,
                   std::int64_t bytes) {
    parallel_for(device, bytes, copy_grain, [&](std::int64_t begin, std::int64_t end) {
        std::memcpy(static_cast<std::byte*>(destination) + begin,
                    static_cast<const std::byte*>(source) + begin, end - begin);
    });
}

}  // namespace windrow::detail::cpu
