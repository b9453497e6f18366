#include "cpu/cpu_device.hpp"

#include <hwy/highway.h>
#include <hwy/targets.h>
#include <oneapi/tbb/info.h>

#include <cstring>
#include <limits>
#include <map>
#include <new>

#include "core/access.hpp"
#include "core/arrays.hpp"
#include "core/system.hpp"
#include "cpu/parallel.hpp"
#include "cpu/prefault.hpp"

namespace windrow {
namespace detail::cpu {
namespace {

struct HostAllocation : Allocation {
    explicit HostAllocation(std::int64_t bytes)
        : alignment(static_cast<std::align_val_t>(
              bytes >= 2 * huge_page_bytes ? huge_page_bytes : allocation_padding)) {
        // Where size_t has 32 bits, a larger request would wrap around to a small one.
        if (bytes <= std::numeric_limits<std::ptrdiff_t>::max() - allocation_padding) {
            host = static_cast<std::byte*>(
                ::operator new(bytes + allocation_padding, alignment, std::nothrow));
        }
        if (host == nullptr) {
            fail(ErrorCode::out_of_memory, "the CPU is out of memory: ", bytes, " bytes refused");
        }
        if (bytes >= 2 * huge_page_bytes) {
            advise_huge_pages(host, bytes);
        }
    }
    ~HostAllocation() override { ::operator delete(host, alignment); }

    std::align_val_t alignment;
};

struct PrefaultedAllocation : Allocation {
    ~PrefaultedAllocation() override {
        if (host != nullptr) {
            Prefault::give_back(host, size + allocation_padding);
        }
    }
};

struct BorrowedAllocation : Allocation {
    explicit BorrowedAllocation(std::shared_ptr<Allocation> lent) : loan(std::move(lent)) {
        host = loan->host;
    }

    std::shared_ptr<Allocation> loan;
};

std::unique_ptr<Allocation> fresh_allocation(std::int64_t bytes) {
    if (bytes >= huge_page_bytes) {
        auto allocation = std::make_unique<PrefaultedAllocation>();
        allocation->size = bytes;
        allocation->host = Prefault::take(bytes + allocation_padding);
        if (allocation->host != nullptr) {
            return allocation;
        }
    }
    return std::make_unique<HostAllocation>(bytes);
}

/// On the CPU an array's own memory is the host buffer, so nothing is ever copied.
class SharedMemory final : public UploadBuffer {
public:
    explicit SharedMemory(Array array) : array_(std::move(array)) {}

    bool ready() override { return true; }

    std::span<std::byte> bytes() override {
        const std::int64_t size = capacity_bytes(array_);
        if (handed_out_) {
            array_ = Array::empty(array_.device(), DType::u8, {size});
            handed_out_ = false;
        }
        return {host_bytes(array_), static_cast<std::size_t>(size)};
    }

    Array upload(DType dtype, const Shape& shape) override {
        handed_out_ = true;
        return array_.reinterpret(dtype).reshape(shape);
    }

private:
    Array array_;
    bool handed_out_ = false;
};

struct Registry {
    std::mutex mutex;
    int cores = tbb::info::default_concurrency();
    std::map<int, std::shared_ptr<CpuDevice>> by_threads;
};

}  // namespace

CpuDevice::CpuDevice(int threads) : arena(threads) {
    info.name = "CPU";
    const std::int64_t target = hwy::SupportedAndGeneratedTargets().front();
    info.backend = target == HWY_NEON_WITHOUT_AES ? "NEON" : hwy::TargetName(target);
    info.threads = threads;
}

CpuDevice::CpuDevice(std::shared_ptr<DeviceState> lender) : arena(1), lender_(std::move(lender)) {
    info = lender_->info;
    info.threads = 1;
}

std::shared_ptr<Allocation> CpuDevice::allocate(std::int64_t bytes) {
    return acquire(*pool_, bytes, std::numeric_limits<std::int64_t>::max(), [&](std::int64_t size) {
        return lender_ ? std::make_unique<BorrowedAllocation>(lender_->allocate(size))
                       : fresh_allocation(size);
    });
}

void CpuDevice::clear(const Array& array) {
    write(array, [](std::byte* destination, std::int64_t begin, std::int64_t end) {
        std::memset(destination, 0, end - begin);
    });
}

void CpuDevice::copy(const Array& source, const Array& destination) {
    read(source, host_bytes(destination));
}

void CpuDevice::write(const Array& array, const ByteSource& source) {
    std::byte* const destination = host_bytes(array);
    parallel_for(
        array.device(), capacity_bytes(array), copy_grain,
        [&](std::int64_t begin, std::int64_t end) { source(destination + begin, begin, end); });
}

void CpuDevice::read(const Array& array, std::byte* destination) {
    parallel_copy(array.device(), destination, host_bytes(array), capacity_bytes(array));
}

std::shared_ptr<HostBuffer> CpuDevice::start_read(const Array& array) {
    return std::make_shared<SharedMemory>(array);
}

std::shared_ptr<UploadBuffer> CpuDevice::make_upload_buffer(const Device& self,
                                                            std::int64_t bytes) {
    return std::make_shared<SharedMemory>(Array::empty(self, DType::u8, {bytes}));
}

}  // namespace detail::cpu

Device Device::cpu(const CpuOptions& options) {
    detail::require(options.threads >= 0, "cpu: threads cannot be negative, got ", options.threads);
    auto& registry = detail::process_wide<detail::cpu::Registry>();
    const int threads =
        options.threads == 0 ? registry.cores : std::min(options.threads, registry.cores);
    const std::scoped_lock lock(registry.mutex);
    auto& device = registry.by_threads[threads];
    if (!device) {
        device = std::make_shared<detail::cpu::CpuDevice>(threads);
    }
    return Device(device);
}

}  // namespace windrow
