#include "gpu/staging_buffer.hpp"

#include "gpu/queue.hpp"

namespace windrow::detail::gpu {

void StagingBuffer::unmap(GpuDevice& device) {
    finish_mapping(device);
    if (*state_ == State::mapped) {
        memory_ = nullptr;
        *state_ = State::unmapped;
        device.checked(ErrorCode::internal, "unmap",
                       [&] { wgpuBufferUnmap(buffer_->handle.get()); });
    }
}

void StagingBuffer::map_after(GpuDevice& device, WGPUSubmissionIndex submit) {
    last_use_ = submit;
    start_mapping(device);
}

bool StagingBuffer::ready(GpuDevice& device) {
    stop_riding(device);
    if (*state_ == State::pending) {
        device.queue().poll();
    }
    return *state_ != State::pending;
}

std::byte* StagingBuffer::memory(GpuDevice& device) {
    device.require_usable();
    if (*state_ == State::unmapped) {
        start_mapping(device);
    }
    finish_mapping(device);
    if (*state_ == State::failed) {
        *state_ = State::unmapped;
        device.queue().submit("transfer",
                              [](WGPUCommandEncoder) {});  // Throws if the device is lost.
        fail(ErrorCode::out_of_memory, device.info.name, " could not map ", size, " bytes");
    }
    if (memory_ == nullptr) {
        device.call_driver([&] {
            memory_ =
                static_cast<std::byte*>(wgpuBufferGetMappedRange(buffer_->handle.get(), 0, size));
        });
    }
    return memory_;
}

void StagingBuffer::start_mapping(GpuDevice& device) {
    device.checked(ErrorCode::internal, "map", [&] {
        *state_ = State::pending;
        wgpuBufferMapAsync(
            buffer_->handle.get(), mode_, 0, size,
            {.mode = WGPUCallbackMode_AllowSpontaneous,
             .callback =
                 [](WGPUMapAsyncStatus status, WGPUStringView, void* shared, void*) {
                     const std::unique_ptr<SharedState> state(static_cast<SharedState*>(shared));
                     **state = status == WGPUMapAsyncStatus_Success ? State::mapped : State::failed;
                 },
             .userdata1 = new SharedState(state_)});
    });
}

void StagingBuffer::stop_riding(GpuDevice& device) {
    if (*state_ == State::riding) {
        device.queue().submit_transfer_of(*buffer_);
        State dropped = State::riding;
        state_->compare_exchange_strong(dropped, State::failed);
    }
}

void StagingBuffer::finish_mapping(GpuDevice& device) {
    stop_riding(device);
    device.queue().wait_until(last_use_, [&] { return *state_ != State::pending; });
}

}  // namespace windrow::detail::gpu
