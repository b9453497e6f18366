#pragma once

#include <future>
#include <mutex>
#include <unordered_map>
#include <windrow/kernel.hpp>

#include "core/access.hpp"
#include "gpu/buffer.hpp"

namespace windrow::detail::gpu {

/// Throws unless `text` is UTF-8 with no zero byte. wgpu-native takes that on trust.
void require_text(std::string_view what, std::string_view text);

/// The adapter's description, with `limits` and the features that `has` confirms.
DeviceInfo describe(WGPUAdapter adapter, const WGPULimits& limits,
                    const std::function<bool(WGPUFeatureName)>& has);

class Queue;
class StagingBuffer;

class GpuDevice final : public DeviceState, public std::enable_shared_from_this<GpuDevice> {
public:
    /// Opens the adapter, with these limits.
    GpuDevice(WGPUAdapter adapter, const WGPULimits& limits, bool allow_subgroups);
    /// Shares an application's device.
    GpuDevice(WGPUAdapter adapter, WGPUDevice device);
    ~GpuDevice() override;

    std::shared_ptr<Allocation> allocate(std::int64_t bytes) override;
    void wait() override;
    void release_memory() override;
    void clear(const Array& array) override;
    void copy(const Array& source, const Array& destination) override;
    void write(const Array& array, const ByteSource& source) override;
    void read(const Array& array, std::byte* destination) override;
    std::shared_ptr<HostBuffer> start_read(const Array& array) override;
    std::shared_ptr<UploadBuffer> make_upload_buffer(const Device& self,
                                                     std::int64_t bytes) override;

    std::shared_ptr<StagingBuffer> allocate_staging(std::int64_t bytes, WGPUMapMode mode);

    [[nodiscard]] WGPUDevice handle() const { return device_.get(); }
    [[nodiscard]] Queue& queue() const { return *queue_; }
    [[nodiscard]] Device self() { return Access::device(shared_from_this()); }
    [[nodiscard]] bool is_adopted() const { return adopted_; }

    /// Throws if the device is lost, or was inherited through fork(). Using it then would abort.
    void require_usable() const;

    /// Runs WebGPU calls, and throws the first error that they raise, under `code` unless it is a
    /// lack of memory or a lost device.
    void checked(ErrorCode code, std::string_view context, const std::function<void()>& calls);

    /// Makes one WebGPU call that reaches the driver, and throws if that loses the device. Only a
    /// program with an abort guard lives to see it.
    void call_driver(const std::function<void()>& call);

    bool binds_staging = false;  ///< Whether a kernel can use a staging buffer.
    std::int64_t params_alignment = 0;
    std::int64_t max_params_bytes = 0;

    struct {
        std::mutex mutex;
        std::unordered_map<std::string, std::shared_future<std::shared_ptr<const Pipeline>>> by_key;
    } pipelines;

    std::unique_ptr<GpuAllocation> make_allocation(std::int64_t size);
    std::shared_ptr<std::atomic<bool>> bind_groups_stale = std::make_shared<std::atomic<bool>>();

private:
    void finish_setup(WGPUAdapter adapter);
    BufferHandle make_buffer(std::int64_t size, WGPUBufferUsage usage);
    std::shared_ptr<Allocation> acquire_within_limit(Pool& pool, std::int64_t bytes,
                                                     const Pool::Factory& make);

    int generation_ = process_generation();
    bool adopted_ = false;
    DeviceHandle device_;
    std::unique_ptr<Queue> queue_;
    std::shared_ptr<Pool> arrays_ = std::make_shared<Pool>(memory);
    std::shared_ptr<Pool> uploads_ = std::make_shared<Pool>(memory, Pool::Reuse::oldest);
    std::shared_ptr<Pool> readbacks_ = std::make_shared<Pool>(memory, Pool::Reuse::oldest);
};

/// Throws if the device is a CPU.
GpuDevice& gpu_of(const Device& device, std::string_view operation = "kernel");

}  // namespace windrow::detail::gpu
