#pragma once

#include <oneapi/tbb/task_arena.h>

#include "core/device_state.hpp"

namespace windrow::detail::cpu {

class CpuDevice final : public DeviceState {
public:
    explicit CpuDevice(int threads);
    /// A device of one thread that gets its memory from another CPU device: see workers.hpp.
    explicit CpuDevice(std::shared_ptr<DeviceState> lender);

    std::shared_ptr<Allocation> allocate(std::int64_t bytes) override;
    void wait() override {}
    void release_memory() override { pool_->trim(); }
    void clear(const Array& array) override;
    void copy(const Array& source, const Array& destination) override;
    void write(const Array& array, const ByteSource& source) override;
    void read(const Array& array, std::byte* destination) override;
    std::shared_ptr<HostBuffer> start_read(const Array& array) override;
    std::shared_ptr<UploadBuffer> make_upload_buffer(const Device& self,
                                                     std::int64_t bytes) override;

    tbb::task_arena arena;  ///< Starts no thread until it is first used.

private:
    std::shared_ptr<DeviceState> lender_;
    std::shared_ptr<Pool> pool_ = std::make_shared<Pool>(memory);
};

}  // namespace windrow::detail::cpu
