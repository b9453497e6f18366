#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "network/network.hpp"

namespace windrow::detail {

/// A GPU, and what a network computes in on it.
struct GpuTarget {
    Device device;
    network::Precision precision;

    friend bool operator==(const GpuTarget&, const GpuTarget&) = default;
};

struct ReadyPlan {
    GpuTarget target;
    Shape input;
    network::Plan plan;
};

/// What one use of a model on a GPU leaves for the next, such as a video's frame for the one after.
class GpuHistory {
public:
    /// The idle plan if it suits. One that does not is freed, to make room for another.
    std::unique_ptr<ReadyPlan> take_plan(const GpuTarget& target, const Shape& input) {
        const std::scoped_lock lock(mutex_);
        std::unique_ptr<ReadyPlan> idle = std::move(idle_);
        return idle && idle->target == target && idle->input == input ? std::move(idle) : nullptr;
    }

    void keep_plan(std::unique_ptr<ReadyPlan> plan) {
        const std::scoped_lock lock(mutex_);
        idle_ = std::move(plan);
    }

    /// The most input pixels in one run, if that is known for the target.
    std::optional<std::int64_t> most_pixels(const GpuTarget& target) {
        const std::scoped_lock lock(mutex_);
        return ceiling_ && ceiling_->first == target ? std::optional(ceiling_->second)
                                                     : std::nullopt;
    }

    void set_most_pixels(const GpuTarget& target, std::int64_t pixels) {
        const std::scoped_lock lock(mutex_);
        ceiling_.emplace(target, pixels);
    }

    [[nodiscard]] bool overflows_f16() const { return overflows_f16_; }
    void set_overflows_f16() { overflows_f16_ = true; }

private:
    std::mutex mutex_;
    std::unique_ptr<ReadyPlan> idle_;
    std::optional<std::pair<GpuTarget, std::int64_t>> ceiling_;
    std::atomic<bool> overflows_f16_ = false;
};

}  // namespace windrow::detail
