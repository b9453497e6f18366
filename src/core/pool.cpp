#include "core/pool.hpp"

#include <algorithm>
#include <bit>

#include "core/arithmetic.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t smallest_bytes = 256;
// Eight classes an octave waste at most an eighth, and let nearly equal sizes share allocations.
constexpr std::int64_t classes_per_octave = 8;
// A job's temporaries do not all live at once, so together they can exceed its peak.
constexpr std::int64_t idle_bytes_per_peak_byte = 2;
constexpr std::int64_t idle_bytes_always_allowed = std::int64_t{64} << 20;
// An allocation that this many requests have passed over belongs to work that has ended.
constexpr std::int64_t stale_after_requests = 16384;

std::int64_t size_class(std::int64_t bytes) {
    const auto octave =
        static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
    return round_up(std::max(bytes, smallest_bytes),
                    std::max(smallest_bytes, octave / classes_per_octave));
}

}  // namespace

std::shared_ptr<Allocation> Pool::acquire(std::int64_t bytes, std::int64_t max_size,
                                          const Factory& make) {
    const std::int64_t size = std::min(size_class(bytes), max_size);
    std::unique_ptr<Allocation> allocation = take_idle(size);
    if (!allocation) {
        allocation = make(size);
        allocation->size = size;
        ++accounts_->allocations;
    }
    allocation->used = bytes;
    accounts_->live_bytes += size;
    return {allocation.release(), [pool = shared_from_this()](Allocation* freed) {
                pool->give_back(std::unique_ptr<Allocation>(freed));
            }};
}

std::unique_ptr<Allocation> Pool::take_idle(std::int64_t size) {
    if (generation_ != process_generation()) {
        return nullptr;
    }
    const std::scoped_lock lock(mutex_);
    ++requests_;
    peak_live_bytes_ = std::max(peak_live_bytes_, accounts_->live_bytes + size);
    const auto fits = [&](const Idle& idle) { return idle.allocation->size == size; };
    auto found = std::ranges::find_if(idle_, fits);
    if (found == idle_.end()) {
        return nullptr;
    }
    if (reuse_ == Reuse::newest) {
        found = std::find_if(idle_.rbegin(), idle_.rend(), fits).base() - 1;
    }
    std::unique_ptr<Allocation> allocation = std::move(found->allocation);
    idle_.erase(found);
    idle_bytes_ -= size;
    accounts_->pooled_bytes -= size;
    return allocation;
}

void Pool::give_back(std::unique_ptr<Allocation> allocation) noexcept {
    const std::int64_t size = allocation->size;
    accounts_->live_bytes -= size;
    if (generation_ != process_generation()) {
        return;
    }
    try {
        std::vector<Idle> evicted;  // Freed after the lock is released.
        const std::scoped_lock lock(mutex_);
        idle_.push_back({std::move(allocation), requests_});
        idle_bytes_ += size;
        accounts_->pooled_bytes += size;
        evicted =
            evict(std::max(idle_bytes_always_allowed, peak_live_bytes_ * idle_bytes_per_peak_byte));
    } catch (const std::exception&) {
        return;  // With no memory to list the allocation, it is freed instead.
    }
}

std::vector<Pool::Idle> Pool::evict(std::int64_t keep_bytes) {
    std::vector<Idle> evicted;
    while (!idle_.empty() &&
           (idle_bytes_ > keep_bytes || requests_ - idle_.front().since > stale_after_requests)) {
        evicted.push_back(std::move(idle_.front()));
        idle_.erase(idle_.begin());
        idle_bytes_ -= evicted.back().allocation->size;
        accounts_->pooled_bytes -= evicted.back().allocation->size;
    }
    return evicted;
}

void Pool::trim() {
    if (generation_ != process_generation()) {
        return;
    }
    std::vector<Idle> evicted;
    const std::scoped_lock lock(mutex_);
    evicted = evict(0);
    peak_live_bytes_ = 0;
}

}  // namespace windrow::detail
