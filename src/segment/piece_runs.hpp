#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>
#include <windrow/raster.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"

// Connected components on the CPU as runs along rows, for steps that need no label at each pixel.
namespace windrow::detail::segment {

struct PieceRun {
    std::uint32_t piece;  ///< Its label, less 1.
    std::uint32_t begin;  ///< Pixels, in raster order.
    std::uint32_t end;
};

struct PieceRuns {
    Device device;
    Extent extent;
    std::int64_t count = 0;                 ///< Of pieces.
    std::vector<PieceRun> runs;             ///< In raster order.
    std::vector<std::uint32_t> first_runs;  ///< Of each row, and then the number of runs.

    /// Calls visit(row, its runs), on several threads.
    template <class Visit>
    void for_each_row(const Visit& visit) const {
        cpu::parallel_for(device, extent.rows(), ceil_div(cpu::copy_grain, 4 * extent.width),
                          [&](std::int64_t begin, std::int64_t end) {
                              for (std::int64_t row = begin; row < end; ++row) {
                                  visit(row, std::span(runs.data() + first_runs[row],
                                                       runs.data() + first_runs[row + 1]));
                              }
                          });
    }

    /// Gives the pixels of each piece its value, and all others that of `ground`.
    template <class T>
    void paint(const std::vector<T>& values, T ground, const Array& result) const {
        T* const pixels = host_data<T>(result);
        for_each_row([&](std::int64_t row, std::span<const PieceRun> own) {
            std::fill_n(pixels + (row * extent.width), extent.width, ground);
            for (const PieceRun& run : own) {
                std::fill(pixels + run.begin, pixels + run.end, T{values[run.piece]});
            }
        });
    }
};

/// Of u8 flags that are 0 or 1. `most_steps` is the most axes along which neighbours may differ.
PieceRuns find_piece_runs(std::string_view operation, const Array& flags, const Extent& extent,
                          int most_steps);

}  // namespace windrow::detail::segment
