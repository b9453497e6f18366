#pragma once

#include <atomic>
#include <exception>

#include "core/access.hpp"
#include "gpu/handles.hpp"

// The WebGPU buffers behind arrays.
namespace windrow::detail::gpu {

/// WebGPU copies, clears and binds whole 4-byte words only.
inline constexpr std::int64_t word_bytes = 4;

/// A number that no other buffer or layout ever has, unlike an address.
std::uint64_t unique_id();

struct Buffer {
    Buffer(BufferHandle buffer, std::shared_ptr<std::atomic<bool>> stale, bool is_adopted = false)
        : handle(std::move(buffer)), adopted(is_adopted), bind_groups_stale(std::move(stale)) {}
    ~Buffer() { *bind_groups_stale = true; }

    BufferHandle handle;
    std::uint64_t id = unique_id();
    bool adopted;  ///< An application owns it, and may destroy it at any time.
    /// Set when the buffer dies, since cached bind groups would keep its memory alive.
    std::shared_ptr<std::atomic<bool>> bind_groups_stale;
};

struct GpuAllocation : Allocation {
    std::shared_ptr<const Buffer> buffer;
    /// Why the commands that should have written it were dropped.
    std::exception_ptr failure;
};

inline GpuAllocation& allocation_of(const Array& array) {
    return static_cast<GpuAllocation&>(*Access::state(array).allocation);
}

inline const std::shared_ptr<const Buffer>& buffer_of(const Array& array) {
    return allocation_of(array).buffer;
}

/// An array's bytes, in whole words. It keeps the buffer alive but not out of the pool: whoever
/// gets the buffer next comes later in the queue.
struct Range {
    std::shared_ptr<const Buffer> buffer;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;

    [[nodiscard]] WGPUBuffer handle() const { return buffer->handle.get(); }
};

Range range_of(const Array& array);

/// The buffer, to use in a command. Throws the array's failure if it has one. Throws too if it is
/// an application's and has been destroyed, which wgpu would notice only at the submit, by
/// aborting.
WGPUBuffer live_buffer(const Array& array);

/// Whether an array starts on a word, and rounding its size up to words touches nobody's bytes.
bool is_word_aligned(const Array& array);

}  // namespace windrow::detail::gpu
