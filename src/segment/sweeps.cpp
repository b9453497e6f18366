#include "segment/sweeps.hpp"

#include "gpu/blocks.hpp"
#include "gpu/durations.hpp"
#include "primitives/rows.hpp"

namespace windrow::detail::segment {
namespace {

/// How many lines start before a row.
std::int64_t lines_before(const Sweep& sweep, std::int64_t row) {
    std::int64_t low = 0;
    for (std::int64_t high = sweep.lines; low < high;) {
        const std::int64_t middle = (low + high) / 2;
        if (sweep.first_row(middle) < row) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

}  // namespace

Array Stretch::of(const Array& pixels) const {
    return rows.size_with_halo() == extent.rows() ? pixels
                                                  : rows.with_halo(in_rows(pixels, extent));
}

std::vector<Stretch> stretches(const gpu::Recorder& recorder, const Extent& extent,
                               std::int64_t pixel_bytes, const Sweep& sweep) {
    std::vector<Stretch> found;
    for (const Block& rows :
         gpu::blocks(recorder, extent.rows(), {pixel_bytes * extent.width, sweep.reach})) {
        const Block lines{lines_before(sweep, rows.begin), lines_before(sweep, rows.end)};
        const Block threads{lines.begin * sweep.across, lines.end * sweep.across};
        if (threads.size() > 0) {
            found.push_back({extent, rows, lines, threads, sweep.seconds});
        }
    }
    return found;
}

std::vector<Block> dispatches_of(const Stretch& stretch) {
    const auto most =
        static_cast<std::int64_t>(gpu::longest_dispatch_seconds / stretch.thread_seconds);
    std::vector<Block> blocks = partition(stretch.threads.size(), most, {}, group_threads);
    for (Block& block : blocks) {
        block = {stretch.threads.begin + block.begin, stretch.threads.begin + block.end};
    }
    return blocks;
}

}  // namespace windrow::detail::segment
