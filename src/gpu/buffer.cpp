#include "gpu/buffer.hpp"

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/gpu_device.hpp"

namespace windrow::detail::gpu {

std::uint64_t unique_id() {
    static std::atomic<std::uint64_t> next{0};
    return ++next;
}

Range range_of(const Array& array) {
    return {buffer_of(array), static_cast<std::uint64_t>(Access::state(array).offset),
            static_cast<std::uint64_t>(round_up(capacity_bytes(array), word_bytes))};
}

WGPUBuffer live_buffer(const Array& array) {
    if (const std::exception_ptr& failure = allocation_of(array).failure) {
        std::rethrow_exception(failure);
    }
    const Buffer& buffer = *buffer_of(array);
    if (buffer.adopted) {
        // There is no call that asks. Unmapping tells, and ends a mapping from creation as well.
        try {
            gpu_of(array.device()).checked(ErrorCode::invalid_argument, "adopted buffer", [&] {
                wgpuBufferUnmap(buffer.handle.get());
            });
        } catch (const Error& error) {
            if (std::string_view(error.what()).find("not mapped") == std::string_view::npos) {
                throw;
            }
        }
    }
    return buffer.handle.get();
}

bool is_word_aligned(const Array& array) {
    const ArrayState& state = Access::state(array);
    const std::int64_t end = state.offset + capacity_bytes(array);
    return state.offset % word_bytes == 0 &&
           (end % word_bytes == 0 || end >= state.allocation->used);
}

}  // namespace windrow::detail::gpu
