#include "gpu/staging_block.hpp"

#include <thread>

namespace windrow::detail::gpu {

void StagingBlock::transfer(GpuDevice& device,
                            const std::function<void(WGPUCommandEncoder, WGPUBuffer)>& record) {
    finish_mapping(device);
    if (*state_ == State::mapped) {
        memory_ = nullptr;
        *state_ = State::unmapped;
        device.checked(ErrorCode::internal, "unmap", [&] { wgpuBufferUnmap(buffer_.get()); });
    }
    last_use_ = device.submit("transfer",
                              [&](WGPUCommandEncoder encoder) { record(encoder, buffer_.get()); });
    start_mapping(device);
}

bool StagingBlock::ready(GpuDevice& device) {
    if (*state_ == State::pending) {
        device.poll();
    }
    return *state_ != State::pending;
}

std::byte* StagingBlock::memory(GpuDevice& device) {
    device.require_usable();
    if (*state_ == State::unmapped) {
        start_mapping(device);
    }
    finish_mapping(device);
    if (*state_ == State::failed) {
        *state_ = State::unmapped;
        device.submit("transfer", [](WGPUCommandEncoder) {});  // Throws if the device is lost.
        fail(ErrorCode::out_of_memory, device.info.name, " could not map ", size, " bytes");
    }
    if (memory_ == nullptr) {
        memory_ = static_cast<std::byte*>(wgpuBufferGetMappedRange(buffer_.get(), 0, size));
    }
    return memory_;
}

void StagingBlock::start_mapping(GpuDevice& device) {
    device.checked(ErrorCode::internal, "map", [&] {
        *state_ = State::pending;
        wgpuBufferMapAsync(
            buffer_.get(), mode_, 0, size,
            {.mode = WGPUCallbackMode_AllowSpontaneous,
             .callback =
                 [](WGPUMapAsyncStatus status, WGPUStringView, void* shared, void*) {
                     const std::unique_ptr<SharedState> state(static_cast<SharedState*>(shared));
                     **state = status == WGPUMapAsyncStatus_Success ? State::mapped : State::failed;
                 },
             .userdata1 = new SharedState(state_)});
    });
}

void StagingBlock::finish_mapping(GpuDevice& device) {
    while (*state_ == State::pending) {
        if (last_use_) {
            device.wait_for(*last_use_, [&] { return *state_ != State::pending; });
        } else {
            device.poll();
        }
        if (*state_ == State::pending) {
            std::this_thread::yield();  // Another thread's poll is about to run the callback.
        }
    }
}

}  // namespace windrow::detail::gpu
