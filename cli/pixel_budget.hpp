#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>

namespace windrow::cli {

/// Bounds the pixels that threads hold at once: to `limit`, or to one picture that is larger.
class PixelBudget {
public:
    /// A thread counts among `idle_threads` while it waits.
    PixelBudget(std::int64_t limit, std::atomic<int>& idle_threads)
        : limit_(limit), idle_threads_(idle_threads) {}

    [[nodiscard]] bool has_room(std::int64_t pixels) const {
        const std::int64_t used = used_;
        return used == 0 || used + pixels <= limit_;
    }

    /// Waits until the pixels fit. They count while the result lives.
    [[nodiscard]] std::shared_ptr<void> reserve(std::int64_t pixels) {
        std::unique_lock lock(mutex_);
        if (!has_room(pixels)) {
            ++idle_threads_;
            freed_.wait(lock, [&] { return has_room(pixels); });
            --idle_threads_;
        }
        used_ += pixels;
        return {nullptr, [this, pixels](void* /*unused*/) {
                    const std::scoped_lock relock(mutex_);
                    used_ -= pixels;
                    freed_.notify_all();
                }};
    }

private:
    const std::int64_t limit_;
    std::atomic<int>& idle_threads_;
    std::mutex mutex_;
    std::condition_variable freed_;
    std::atomic<std::int64_t> used_ = 0;
};

}  // namespace windrow::cli
