#include <windrow/device.hpp>

#include "core/access.hpp"

namespace windrow {

using detail::Access;

DeviceInfo Device::info() const {
    DeviceInfo info = Access::state(*this)->info;
    info.reason = reason_;
    return info;
}

bool Device::is_gpu() const { return Access::state(*this)->info.kind != DeviceKind::cpu; }

bool Device::lost() const { return Access::state(*this)->lost; }

DeviceCounters Device::counters() const {
    const detail::DeviceState& state = *Access::state(*this);
    return {
        .live_bytes = state.memory->live_bytes,
        .pooled_bytes = state.memory->pooled_bytes,
        .allocations = state.memory->allocations,
        .submits = state.submits,
        .compiles = state.compiles,
    };
}

void Device::wait() const { Access::state(*this)->wait(); }

void Device::release_memory() const { Access::state(*this)->release_memory(); }

namespace detail {

std::shared_ptr<Allocation> DeviceState::acquire(Pool& pool, std::int64_t bytes,
                                                 std::int64_t max_size, const Pool::Factory& make) {
    if (allocation_failure.fires()) {
        fail(ErrorCode::out_of_memory, info.name, " is out of memory: ", bytes, " bytes refused");
    }
    try {
        return pool.acquire(bytes, max_size, make);
    } catch (const Error& error) {
        if (error.code() != ErrorCode::out_of_memory) {
            throw;
        }
    }
    release_memory();
    return pool.acquire(bytes, max_size, make);
}

}  // namespace detail
}  // namespace windrow
