// The queue's copies between staging buffers and arrays, and its choice of which to put off.

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/compiling.hpp"
#include "gpu/queue.hpp"
#include "gpu/staging_buffer.hpp"

namespace windrow::detail::gpu {
namespace {

Rider transfer_between(const std::shared_ptr<StagingBuffer>& staging, const Array& array) {
    const std::int64_t offset = Access::state(array).offset;
    const std::int64_t lead = offset % word_bytes;
    const auto bytes =
        static_cast<std::uint64_t>(round_up(lead + capacity_bytes(array), word_bytes));
    const Range on_host{staging->buffer(), 0, bytes};
    const Range on_device{buffer_of(array), static_cast<std::uint64_t>(offset - lead), bytes};
    return staging->is_upload() ? Rider{staging, true, on_host, on_device}
                                : Rider{staging, false, on_device, on_host};
}

}  // namespace

void Queue::transfer(const std::shared_ptr<StagingBuffer>& staging, const Array& array) {
    const Rider copy = transfer_between(staging, array);
    release_waiting_commands(copy.array_buffer());
    staging->unmap(device_);
    std::unique_lock lock(mutex);
    riders_.finish(copy.array_buffer(), held_);
    const Ticket ticket = send_held("transfer", [&](WGPUCommandEncoder target) {
        live_buffer(array);
        wgpuCommandEncoderCopyBufferToBuffer(target, copy.from.handle(), copy.from.offset,
                                             copy.to.handle(), copy.to.offset, copy.to.bytes);
    });
    lock.unlock();
    staging->map_after(device_, ticket);
}

void Queue::stream(const std::shared_ptr<StagingBuffer>& staging, const Array& array) {
    const bool can_ride = device_.binds_staging && Riders::suit(array);
    if (!can_ride || !is_behind(staging->is_upload()) || !put_off(staging, array)) {
        transfer(staging, array);
    }
    const std::scoped_lock lock(mutex);
    if (can_ride && !staging->is_upload() && riders_.end_frame()) {
        frame_before_done_ = std::exchange(last_frame_done_, flag_submitted_work());
    }
}

bool Queue::is_behind(bool for_upload) {
    std::unique_lock lock(mutex);
    // Other kinds share the host's memory, so there is no bus to keep busy.
    if (device_.info.kind != DeviceKind::discrete_gpu || injected_backlog) {
        return injected_backlog;
    }
    // A second read of a frame must not take that very frame for a backlog.
    const Flag done =
        for_upload || riders_.frame_has_begun() ? last_frame_done_ : frame_before_done_;
    lock.unlock();
    if (done && !*done) {
        poll();
    }
    return done && !*done;
}

bool Queue::put_off(const std::shared_ptr<StagingBuffer>& staging, const Array& array) {
    std::shared_ptr<const Pipeline> carrier = Riders::carrier(array.device());
    release_waiting_commands();
    live_buffer(array);
    staging->unmap(device_);
    const std::scoped_lock lock(mutex);
    if (!holds_ || profile_) {
        return false;
    }
    if (!staging->is_upload()) {
        flush();
    }
    riders_.add(transfer_between(staging, array), std::move(carrier), held_);
    staging->set_riding();
    return true;
}

void Queue::submit_transfer_of(const Buffer& staging) {
    device_.require_usable();
    const std::scoped_lock lock(mutex);
    riders_.finish(staging, held_);
    if (std::ranges::any_of(held_, [&](const Command& command) { return command.uses(staging); })) {
        flush();
    }
}

}  // namespace windrow::detail::gpu
