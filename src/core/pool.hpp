#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "core/process.hpp"

namespace windrow::detail {

/// One allocation, on any device.
struct Allocation {
    Allocation() = default;
    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;
    virtual ~Allocation() = default;

    std::int64_t size = 0;
    std::int64_t used = 0;      ///< What its present holder asked for. The rest is nobody's.
    std::byte* host = nullptr;  ///< On a CPU device.
    bool read_only = false;
};

/// Shared by the pools of one device.
struct MemoryAccounts {
    std::atomic<std::int64_t> live_bytes{0};
    std::atomic<std::int64_t> pooled_bytes{0};
    std::atomic<std::int64_t> allocations{0};
};

/// Keeps freed allocations by size class. Fresh memory costs a driver call on a GPU and a page
/// fault every 4 KiB on the CPU, which is more than most operations take.
class Pool : public std::enable_shared_from_this<Pool> {
public:
    using Factory = std::function<std::unique_ptr<Allocation>(std::int64_t size)>;

    enum class Reuse {
        newest,  ///< It is still in the caches, and in cached bind groups.
        oldest,  ///< Its transfer is the likeliest to have ended.
    };

    explicit Pool(std::shared_ptr<MemoryAccounts> accounts, Reuse reuse = Reuse::newest)
        : accounts_(std::move(accounts)), reuse_(reuse) {}

    /// An idle allocation of the right class, or else one from `make`, which
    /// is never asked for more than `max_size`. It comes back here when its last holder lets go.
    std::shared_ptr<Allocation> acquire(std::int64_t bytes, std::int64_t max_size,
                                        const Factory& make);

    void trim();

private:
    struct Idle {
        std::unique_ptr<Allocation> allocation;
        std::int64_t since;
    };

    std::unique_ptr<Allocation> take_idle(std::int64_t size);
    void give_back(std::unique_ptr<Allocation> allocation) noexcept;
    std::vector<Idle> evict(std::int64_t keep_bytes);

    std::shared_ptr<MemoryAccounts> accounts_;
    Reuse reuse_;
    int generation_ = process_generation();
    std::mutex mutex_;
    std::vector<Idle> idle_;  ///< Oldest first.
    std::int64_t idle_bytes_ = 0;
    std::int64_t peak_live_bytes_ = 0;
    std::int64_t requests_ = 0;
};

}  // namespace windrow::detail
