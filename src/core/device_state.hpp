#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <windrow/array.hpp>
#include <windrow/device.hpp>

#include "core/pool.hpp"

namespace windrow::detail {

/// Writes bytes [begin, end) of some data to `destination`. Called from several threads at once.
using ByteSource =
    std::function<void(std::byte* destination, std::int64_t begin, std::int64_t end)>;

/// Host memory that a device can transfer without a copy in between.
class HostBuffer {
public:
    HostBuffer() = default;
    HostBuffer(const HostBuffer&) = delete;
    HostBuffer& operator=(const HostBuffer&) = delete;
    virtual ~HostBuffer() = default;

    virtual bool ready() = 0;
    /// Waits until the device is done with the memory.
    virtual std::span<std::byte> bytes() = 0;
};

/// A HostBuffer on its way to the device.
class UploadBuffer : public HostBuffer {
public:
    virtual Array upload(DType dtype, const Shape& shape) = 0;
};

/// Counts down to an injected fault.
class Countdown {
public:
    void arm(std::int64_t skip) { remaining_ = skip; }
    bool fires() { return remaining_ >= 0 && remaining_.fetch_sub(1) == 0; }

private:
    std::atomic<std::int64_t> remaining_{-1};
};

/// What the CPU and GPU back ends each provide.
class DeviceState {
public:
    DeviceState() = default;
    DeviceState(const DeviceState&) = delete;
    DeviceState& operator=(const DeviceState&) = delete;
    virtual ~DeviceState() = default;

    virtual std::shared_ptr<Allocation> allocate(std::int64_t bytes) = 0;
    virtual void wait() = 0;
    virtual void release_memory() = 0;

    // These take the whole capacity of an array that is not empty.
    virtual void clear(const Array& array) = 0;
    virtual void copy(const Array& source, const Array& destination) = 0;
    virtual void write(const Array& array, const ByteSource& source) = 0;
    virtual void read(const Array& array, std::byte* destination) = 0;
    virtual std::shared_ptr<HostBuffer> start_read(const Array& array) = 0;

    virtual std::shared_ptr<UploadBuffer> make_upload_buffer(const Device& self,
                                                             std::int64_t bytes) = 0;

    DeviceInfo info;
    std::shared_ptr<MemoryAccounts> memory = std::make_shared<MemoryAccounts>();
    std::atomic<std::int64_t> submits{0};
    std::atomic<std::int64_t> compiles{0};
    std::atomic<bool> lost{false};
    Countdown allocation_failure;

protected:
    /// From `pool`. If memory runs out, gives back all idle memory and tries once more.
    std::shared_ptr<Allocation> acquire(Pool& pool, std::int64_t bytes, std::int64_t max_size,
                                        const Pool::Factory& make);
};

}  // namespace windrow::detail
