#pragma once

#include "gpu/gpu_device.hpp"

namespace windrow::detail::gpu {

/// A buffer that the host can map. It tracks its own state, because wgpu-native cannot be asked,
/// and aborts on a submit of a mapped buffer or on the range of an unmapped one.
class StagingBuffer final : public Allocation {
public:
    StagingBuffer(std::shared_ptr<const Buffer> buffer, WGPUMapMode mode)
        : buffer_(std::move(buffer)), mode_(mode) {}

    [[nodiscard]] const std::shared_ptr<const Buffer>& buffer() const { return buffer_; }
    [[nodiscard]] bool is_upload() const { return mode_ == WGPUMapMode_Write; }

    /// Waits for the last transfer, and takes the memory from the host.
    void unmap(GpuDevice& device);
    /// The queue says with these that it has put a transfer off, and that it has submitted one.
    void set_riding() { *state_ = State::riding; }
    void map_after(GpuDevice& device, WGPUSubmissionIndex submit);

    bool ready(GpuDevice& device);
    /// Waits until the buffer is mapped.
    std::byte* memory(GpuDevice& device);

private:
    enum class State { unmapped, riding, pending, mapped, failed };
    using SharedState = std::shared_ptr<std::atomic<State>>;

    void start_mapping(GpuDevice& device);
    void stop_riding(GpuDevice& device);
    void finish_mapping(GpuDevice& device);

    std::shared_ptr<const Buffer> buffer_;
    WGPUMapMode mode_;
    /// Shared with the callback, which any thread's poll may run, even after this allocation is
    /// gone.
    SharedState state_ = std::make_shared<std::atomic<State>>(State::unmapped);
    WGPUSubmissionIndex last_use_ = 0;
    std::byte* memory_ = nullptr;
};

}  // namespace windrow::detail::gpu
