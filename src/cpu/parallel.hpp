#pragma once

#include <cstdint>
#include <functional>
#include <windrow/device.hpp>

// The one door to oneTBB, so that thread limits, forks and interrupts are handled in one place.
// Host work for a GPU device runs on all cores, or on the threads of the enclosing run().
namespace windrow::detail::cpu {

/// While it lives, this thread's host work for a GPU device keeps to the given threads.
class HostThreads {
public:
    explicit HostThreads(const CpuOptions& options);
    HostThreads(const HostThreads&) = delete;
    HostThreads& operator=(const HostThreads&) = delete;
    ~HostThreads();

private:
    CpuOptions outer_;
};

/// The device itself if it is a CPU, and otherwise the CPU device that does its host work.
Device host_of(const Device& device);

int thread_count(const Device& device);

/// Calls body(begin, end) on ranges that cover [0, count), on the device's threads. Ranges start on
/// multiples of `grain`. How they are cut depends on timing, so results must not. If count is at
/// most one grain, the caller's thread does the work at once.
void parallel_for(const Device& device, std::int64_t count, std::int64_t grain,
                  const std::function<void(std::int64_t begin, std::int64_t end)>& body);

/// The bytes in one task of a parallel copy: enough that handing it out costs little.
inline constexpr std::int64_t copy_grain = 256 << 10;

/// memcpy on several threads, where that is faster.
void parallel_copy(const Device& device, void* destination, const void* source, std::int64_t bytes);

}  // namespace windrow::detail::cpu
