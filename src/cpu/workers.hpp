#pragma once

#include <cstdint>
#include <functional>
#include <windrow/device.hpp>

namespace windrow::detail::cpu {

/// Calls body(worker, index) for each of `count` jobs, side by side on a CPU device's threads. A
/// worker is a device of one thread, on which no array may outlive the call. It borrows its memory
/// from `device` and keeps it from job to job, so that threads do not queue for the pool, and find
/// their memory in their own caches.
void run_on_workers(const Device& device, std::int64_t count,
                    const std::function<void(const Device& worker, std::int64_t index)>& body);

}  // namespace windrow::detail::cpu
