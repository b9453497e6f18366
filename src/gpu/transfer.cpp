// Moves arrays between the host and a GPU. The host's memcpy costs more than the bus, so large
// transfers go in pieces: several threads copy one piece while the bus carries another.

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "gpu/shaders.hpp"
#include "gpu/staging_block.hpp"

namespace windrow::detail::gpu {
namespace {

constexpr std::int64_t piece_bytes = 4 << 20;
// Bounds the staging memory of one transfer, and lets a 4K frame go up without a wait.
constexpr std::int64_t pieces_in_flight = 12;
// Up to here the queue's own write is cheaper than a submit.
constexpr std::int64_t small_write_bytes = 64 << 10;
// wgpu holds a buffer for each queue write until the next submit.
constexpr int max_unsubmitted_writes = 64;

using Ring = std::vector<std::shared_ptr<StagingBlock>>;

Ring staging_ring(GpuDevice& device, std::int64_t bytes, WGPUMapMode mode) {
    Ring ring(std::min(pieces_in_flight, ceil_div(bytes, piece_bytes)));
    for (auto& block : ring) {
        // A read may start and end within a word.
        block = device.allocate_staging(std::min(bytes, piece_bytes) + (2 * word_bytes), mode);
    }
    return ring;
}

void send(GpuDevice& device, StagingBlock& staging, const Array& destination) {
    staging.transfer(device, [&](WGPUCommandEncoder encoder, WGPUBuffer buffer) {
        wgpuCommandEncoderCopyBufferToBuffer(encoder, buffer, 0, live_buffer(destination),
                                             Access::state(destination).offset,
                                             round_up(capacity_bytes(destination), word_bytes));
    });
}

/// How far into its first word an array starts.
std::int64_t lead_bytes(const Array& array) { return Access::state(array).offset % word_bytes; }

void fetch(GpuDevice& device, StagingBlock& staging, const Array& source) {
    const std::int64_t lead = lead_bytes(source);
    staging.transfer(device, [&](WGPUCommandEncoder encoder, WGPUBuffer buffer) {
        wgpuCommandEncoderCopyBufferToBuffer(encoder, live_buffer(source),
                                             Access::state(source).offset - lead, buffer, 0,
                                             round_up(lead + capacity_bytes(source), word_bytes));
    });
}

Array piece_of(const Array& array, std::int64_t index) {
    const std::int64_t begin = index * piece_bytes;
    return byte_range(array, begin, std::min(piece_bytes, capacity_bytes(array) - begin));
}

class MappedBuffer final : public UploadBuffer {
public:
    MappedBuffer(Device device, std::shared_ptr<StagingBlock> block, std::int64_t lead,
                 std::int64_t size)
        : device_(std::move(device)), block_(std::move(block)), lead_(lead), size_(size) {}

    bool ready() override { return block_->ready(gpu_of(device_)); }

    std::span<std::byte> bytes() override {
        return {block_->memory(gpu_of(device_)) + lead_, static_cast<std::size_t>(size_)};
    }

    Array upload(DType dtype, const Shape& shape) override {
        Array array = Array::empty(device_, dtype, shape);
        send(gpu_of(device_), *block_, array);
        return array;
    }

private:
    Device device_;
    std::shared_ptr<StagingBlock> block_;
    std::int64_t lead_;
    std::int64_t size_;
};

}  // namespace

void GpuDevice::write(const Array& array, const ByteSource& source) {
    const std::int64_t bytes = capacity_bytes(array);
    if (!is_word_aligned(array)) {
        const Array aligned = Array::empty(array.device(), DType::u8, {bytes});
        write(aligned, source);
        Batch batch(array.device());
        copy(batch, aligned, array);
        batch.submit();
        return;
    }
    if (bytes <= small_write_bytes) {
        std::vector<std::byte> words(round_up(bytes, word_bytes));
        source(words.data(), 0, bytes);
        require_usable();
        const std::scoped_lock lock(queue_mutex);
        submit_held();
        checked(ErrorCode::internal, "write", [&] {
            wgpuQueueWriteBuffer(queue(), live_buffer(array), Access::state(array).offset,
                                 words.data(), words.size());
        });
        // If a buffer is destroyed with a write pending, the next submit aborts.
        if (++unsubmitted_writes_ >= max_unsubmitted_writes || block_of(array).adopted) {
            submit("write", [](WGPUCommandEncoder) {});
        }
        return;
    }
    const Ring ring = staging_ring(*this, bytes, WGPUMapMode_Write);
    for (std::int64_t index = 0; index * piece_bytes < bytes; ++index) {
        StagingBlock& staging = *ring[index % ring.size()];
        const Array piece = piece_of(array, index);
        std::byte* const memory = staging.memory(*this);
        const std::int64_t first = index * piece_bytes;
        cpu::parallel_for(array.device(), piece.capacity(), cpu::copy_grain,
                          [&](std::int64_t begin, std::int64_t end) {
                              source(memory + begin, first + begin, first + end);
                          });
        send(*this, staging, piece);
    }
}

void GpuDevice::read(const Array& array, std::byte* destination) {
    const std::int64_t pieces = ceil_div(capacity_bytes(array), piece_bytes);
    const Ring ring = staging_ring(*this, capacity_bytes(array), WGPUMapMode_Read);
    std::int64_t fetched = 0;
    for (std::int64_t index = 0; index < pieces; ++index) {
        for (; fetched < std::min(pieces, index + std::ssize(ring)); ++fetched) {
            fetch(*this, *ring[fetched % ring.size()], piece_of(array, fetched));
        }
        cpu::parallel_copy(array.device(), destination + (index * piece_bytes),
                           ring[index % ring.size()]->memory(*this) + lead_bytes(array),
                           piece_of(array, index).capacity());
    }
}

std::shared_ptr<HostBuffer> GpuDevice::start_read(const Array& array) {
    const std::int64_t bytes = capacity_bytes(array);
    auto staging = allocate_staging(lead_bytes(array) + bytes, WGPUMapMode_Read);
    fetch(*this, *staging, array);
    return std::make_shared<MappedBuffer>(array.device(), std::move(staging), lead_bytes(array),
                                          bytes);
}

std::shared_ptr<UploadBuffer> GpuDevice::make_upload_buffer(const Device& self,
                                                            std::int64_t bytes) {
    return std::make_shared<MappedBuffer>(self, allocate_staging(bytes, WGPUMapMode_Write), 0,
                                          bytes);
}

}  // namespace windrow::detail::gpu
