// Moves arrays between the host and a GPU. The host's memcpy costs more than the bus, so large
// transfers go in parts: several threads copy one part while the bus carries another.

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "cpu/serial.hpp"
#include "gpu/queue.hpp"
#include "gpu/staging_buffer.hpp"

namespace windrow::detail::gpu {
namespace {

constexpr std::int64_t part_bytes = 4 << 20;
// Bounds the staging memory of one transfer, and lets a 4K frame go up without a wait.
constexpr std::int64_t parts_in_flight = 12;
// Pinning memory costs several copies of it, and one of many threads fills a part slowly.
constexpr std::int64_t parts_of_a_worker = 2;
// Up to here the queue's own write is cheaper than a submit.
constexpr std::int64_t small_write_bytes = 64 << 10;

using Ring = std::vector<std::shared_ptr<StagingBuffer>>;

/// `lead` is how far into a word a read starts. A part is a power of two, and wgpu would double its
/// pinned memory for a byte more.
Ring staging_ring(GpuDevice& device, std::int64_t bytes, WGPUMapMode mode, std::int64_t lead = 0) {
    const std::int64_t most = cpu::is_worker() ? parts_of_a_worker : parts_in_flight;
    Ring ring(std::min(most, ceil_div(bytes, part_bytes)));
    for (auto& staging : ring) {
        staging =
            device.allocate_staging(round_up(lead + std::min(bytes, part_bytes), word_bytes), mode);
    }
    return ring;
}

/// How far into its first word an array starts.
std::int64_t lead_bytes(const Array& array) { return Access::state(array).offset % word_bytes; }

Array part_of(const Array& array, std::int64_t index) {
    const std::int64_t begin = index * part_bytes;
    return byte_range(array, begin, std::min(part_bytes, capacity_bytes(array) - begin));
}

class MappedBuffer final : public UploadBuffer {
public:
    MappedBuffer(Device device, std::shared_ptr<StagingBuffer> staging, std::int64_t lead,
                 std::int64_t size)
        : device_(std::move(device)), staging_(std::move(staging)), lead_(lead), size_(size) {}

    bool ready() override { return staging_->ready(gpu_of(device_)); }

    std::span<std::byte> bytes() override {
        return {staging_->memory(gpu_of(device_)) + lead_, static_cast<std::size_t>(size_)};
    }

    Array upload(DType dtype, const Shape& shape) override {
        Array array = Array::empty(device_, dtype, shape);
        gpu_of(device_).queue().stream(staging_, array);
        return array;
    }

private:
    Device device_;
    std::shared_ptr<StagingBuffer> staging_;
    std::int64_t lead_;
    std::int64_t size_;
};

}  // namespace

void GpuDevice::write(const Array& array, const ByteSource& source) {
    const std::int64_t bytes = capacity_bytes(array);
    if (!is_word_aligned(array)) {
        const Array aligned = Array::empty(array.device(), DType::u8, {bytes});
        write(aligned, source);
        copy(aligned, array);
        return;
    }
    if (bytes <= small_write_bytes) {
        std::vector<std::byte> words(round_up(bytes, word_bytes));
        source(words.data(), 0, bytes);
        queue().write(array, words);
        return;
    }
    const Ring ring = staging_ring(*this, bytes, WGPUMapMode_Write);
    for (std::int64_t index = 0; index * part_bytes < bytes; ++index) {
        const auto& staging = ring[index % ring.size()];
        const Array part = part_of(array, index);
        std::byte* const memory = staging->memory(*this);
        const std::int64_t first = index * part_bytes;
        cpu::parallel_for(array.device(), part.capacity(), cpu::copy_grain,
                          [&](std::int64_t begin, std::int64_t end) {
                              source(memory + begin, first + begin, first + end);
                          });
        queue().transfer(staging, part);
    }
}

void GpuDevice::read(const Array& array, std::byte* destination) {
    const std::int64_t parts = ceil_div(capacity_bytes(array), part_bytes);
    const Ring ring =
        staging_ring(*this, capacity_bytes(array), WGPUMapMode_Read, lead_bytes(array));
    std::int64_t fetched = 0;
    for (std::int64_t index = 0; index < parts; ++index) {
        for (; fetched < std::min(parts, index + std::ssize(ring)); ++fetched) {
            queue().transfer(ring[fetched % ring.size()], part_of(array, fetched));
        }
        cpu::parallel_copy(array.device(), destination + (index * part_bytes),
                           ring[index % ring.size()]->memory(*this) + lead_bytes(array),
                           part_of(array, index).capacity());
    }
}

std::shared_ptr<HostBuffer> GpuDevice::start_read(const Array& array) {
    const std::int64_t bytes = capacity_bytes(array);
    auto staging = allocate_staging(lead_bytes(array) + bytes, WGPUMapMode_Read);
    queue().stream(staging, array);
    return std::make_shared<MappedBuffer>(array.device(), std::move(staging), lead_bytes(array),
                                          bytes);
}

std::shared_ptr<UploadBuffer> GpuDevice::make_upload_buffer(const Device& self,
                                                            std::int64_t bytes) {
    return std::make_shared<MappedBuffer>(self, allocate_staging(bytes, WGPUMapMode_Write), 0,
                                          bytes);
}

}  // namespace windrow::detail::gpu
