#include "cpu/workers.hpp"

#include <atomic>

#include "core/access.hpp"
#include "cpu/cpu_device.hpp"
#include "cpu/parallel.hpp"

namespace windrow::detail::cpu {

void run_on_workers(const Device& device, std::int64_t count,
                    const std::function<void(const Device&, std::int64_t)>& body) {
    std::atomic<std::int64_t> next = 0;
    parallel_for(device, thread_count(device), 1, [&](std::int64_t, std::int64_t) {
        const Device worker = Access::device(std::make_shared<CpuDevice>(Access::state(device)));
        try {
            for (std::int64_t index = next++; index < count; index = next++) {
                body(worker, index);
            }
        } catch (...) {
            next = count;  // The others stop too.
            throw;
        }
    });
}

}  // namespace windrow::detail::cpu
