#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>

namespace windrow::detail::video {

/// Carries frames from one thread to another, and a fault from either to the other.
template <class T>
class Queue {
public:
    /// Waits for room. Returns false if the queue is closed, or throws the fault that closed it.
    bool push(T item) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return closed_ || items_.size() < depth; });
        if (closed_) {
            rethrow();
            return false;
        }
        items_.push_back(std::move(item));
        changed_.notify_all();
        return true;
    }

    /// Waits for an item. Once the queue is closed and empty, returns none or throws the fault.
    std::optional<T> pop() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return closed_ || !items_.empty(); });
        if (items_.empty()) {
            rethrow();
            return std::nullopt;
        }
        std::optional<T> item(std::move(items_.front()));
        items_.pop_front();
        changed_.notify_all();
        return item;
    }

    void close(const std::exception_ptr& fault = nullptr) {
        const std::lock_guard lock(mutex_);
        closed_ = true;
        fault_ = fault_ ? fault_ : fault;
        changed_.notify_all();
    }

    /// Closes, and drops what is waiting.
    void abandon() {
        close();
        const std::lock_guard lock(mutex_);
        items_.clear();
    }

    void rethrow_fault() {
        const std::lock_guard lock(mutex_);
        rethrow();
    }

private:
    /// Enough to even out the two sides' pace, and little memory.
    static constexpr std::size_t depth = 2;

    void rethrow() const {
        if (fault_) {
            std::rethrow_exception(fault_);
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<T> items_;
    std::exception_ptr fault_;
    bool closed_ = false;
};

}  // namespace windrow::detail::video
