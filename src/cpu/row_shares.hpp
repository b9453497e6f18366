#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/parallel.hpp"

namespace windrow::detail::cpu {

/// Rows cut into shares for the CPU's threads, the same way for every pass that needs it.
class RowShares {
public:
    RowShares(const Device& device, std::int64_t rows, std::int64_t pixels)
        : device_(device), rows_(rows) {
        const std::int64_t wanted = shares_per_thread * thread_count(device);
        count_ = std::clamp<std::int64_t>(pixels / min_share_pixels, 1, std::min(wanted, rows));
    }

    [[nodiscard]] std::int64_t count() const { return count_; }
    [[nodiscard]] std::int64_t first_row(std::int64_t share) const {
        return rows_ * share / count_;
    }

    /// Calls body(share, first row, end row) for each share, in parallel.
    template <class Body>
    void each(const Body& body) const {
        parallel_for(device_, count_, 1, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t share = begin; share < end; ++share) {
                body(share, first_row(share), first_row(share + 1));
            }
        });
    }

private:
    /// Enough to even out shares of unequal detail.
    static constexpr std::int64_t shares_per_thread = 4;
    /// Less work than this does not repay handing it to a thread.
    static constexpr std::int64_t min_share_pixels = 1 << 12;

    Device device_;
    std::int64_t rows_;
    std::int64_t count_;
};

}  // namespace windrow::detail::cpu
