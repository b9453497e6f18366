#pragma once

#include "gpu/gpu_device.hpp"

namespace windrow::detail::gpu {

/// A buffer that the host can map. It tracks its own state, because wgpu-native cannot be asked,
/// and aborts on a submit of a mapped buffer or on the range of an unmapped one.
class StagingBuffer final : public Allocation {
public:
    StagingBuffer(BufferHandle buffer, WGPUMapMode mode)
        : buffer_(std::move(buffer)), mode_(mode) {}

    /// Submits the copy that `record` encodes with this buffer, and starts mapping it again.
    void transfer(GpuDevice& device,
                  const std::function<void(WGPUCommandEncoder, WGPUBuffer)>& record);

    bool ready(GpuDevice& device);
    /// Waits until the buffer is mapped.
    std::byte* memory(GpuDevice& device);

private:
    enum class State { unmapped, pending, mapped, failed };
    using SharedState = std::shared_ptr<std::atomic<State>>;

    void start_mapping(GpuDevice& device);
    void finish_mapping(GpuDevice& device);

    BufferHandle buffer_;
    WGPUMapMode mode_;
    /// Shared with the callback, which any thread's poll may run, even after this allocation is
    /// gone.
    SharedState state_ = std::make_shared<std::atomic<State>>(State::unmapped);
    WGPUSubmissionIndex last_use_ = 0;
    std::byte* memory_ = nullptr;
};

}  // namespace windrow::detail::gpu
