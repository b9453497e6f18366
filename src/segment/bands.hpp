#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/parallel.hpp"

namespace windrow::detail::segment {

/// Rows cut into bands for the CPU's threads, the same way for every pass that needs it.
class Bands {
public:
    Bands(const Device& device, std::int64_t rows, std::int64_t pixels)
        : device_(device), rows_(rows) {
        const std::int64_t wanted = bands_per_thread * cpu::thread_count(device);
        count_ = std::clamp<std::int64_t>(pixels / min_band_pixels, 1, std::min(wanted, rows));
    }

    [[nodiscard]] std::int64_t count() const { return count_; }
    [[nodiscard]] std::int64_t first_row(std::int64_t band) const { return rows_ * band / count_; }

    /// Calls body(band, first row, end row) for each band, in parallel.
    template <class Body>
    void each(const Body& body) const {
        cpu::parallel_for(device_, count_, 1, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t band = begin; band < end; ++band) {
                body(band, first_row(band), first_row(band + 1));
            }
        });
    }

private:
    /// Enough to even out bands of unequal detail.
    static constexpr std::int64_t bands_per_thread = 4;
    /// Less work than this does not repay handing it to a thread.
    static constexpr std::int64_t min_band_pixels = 1 << 12;

    Device device_;
    std::int64_t rows_;
    std::int64_t count_;
};

}  // namespace windrow::detail::segment
