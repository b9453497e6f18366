#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "io/read_image.hpp"
#include "plan.hpp"

namespace windrow::cli {

/// A task between its decoding and its computing.
struct DecodedTask {
    Task* task;
    detail::DecodedFile file{};
    Workload workload{};
    std::shared_ptr<void> reservation{};  ///< Of the memory that it holds.

    /// Of one frame or volume.
    [[nodiscard]] std::int64_t pixels() const {
        return file.image.width() * file.image.height() * file.image.depth();
    }
};

/// Decoded files that wait for a GPU, oldest first, while their threads go on to decode others.
class Backlog {
public:
    explicit Backlog(int threads);

    /// Takes the task over, unless there is no room for it.
    bool try_add(DecodedTask& decoded);
    /// The oldest, if there is one and `wanted` is true of it. It keeps its room while it lives.
    std::optional<DecodedTask> take_if(const std::function<bool(const DecodedTask&)>& wanted);

private:
    const std::int64_t most_bytes_;
    std::atomic<std::int64_t> bytes_ = 0;
    std::mutex mutex_;
    std::deque<DecodedTask> tasks_;
};

}  // namespace windrow::cli
