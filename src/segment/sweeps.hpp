#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>
#include <windrow/raster.hpp>

#include "core/arithmetic.hpp"
#include "core/blocks.hpp"
#include "gpu/recorder.hpp"
#include "segment/tuning.hpp"

// Dispatches over the rows of all slices, which go in blocks if they do not fit a binding.
// sweeps.wgsl is the twin.
namespace windrow::detail::segment {

/// Lines of threads, which work their way down the rows.
struct Sweep {
    std::int64_t lines = 0;
    std::int64_t across = 0;  ///< The threads of a line.
    double seconds = 0;       ///< Of a thread, on an H100.
    Reach reach;              ///< The rows that a line touches beside its first.
    /// Never less for a later line.
    std::function<std::int64_t(std::int64_t)> first_row = [](std::int64_t line) { return line; };
};

/// The rows to a pixel's neighbour across an edge, or across a corner.
inline std::int64_t diagonal_rows(const Extent& extent) {
    return 1 + (extent.depth > 1 ? extent.height : 0);
}

/// Some lines of a sweep, and the rows that they touch.
struct Stretch {
    Extent extent;
    Block rows;
    Block lines;
    Block threads;
    double thread_seconds = 0;

    /// The part to bind of an array that has as much for each pixel.
    [[nodiscard]] Array of(const Array& pixels) const;
};

/// `pixel_bytes` is that of the widest array.
std::vector<Stretch> stretches(const gpu::Recorder& recorder, const Extent& extent,
                               std::int64_t pixel_bytes, const Sweep& sweep);

/// For threads whose arrays are bound whole.
inline Stretch all_threads(std::int64_t count, double seconds) {
    return {.threads = {0, count}, .thread_seconds = seconds};
}

/// The threads of each dispatch, as their time asks for.
std::vector<Block> dispatches_of(const Stretch& stretch);

template <class ShaderParams>
void dispatch_stretch(gpu::Recorder& recorder, const Kernel& kernel,
                      const std::vector<Array>& arrays, ShaderParams params,
                      const Stretch& stretch) {
    params.bound = {as_u32(stretch.rows.halo_begin * stretch.extent.width),
                    as_u32(stretch.rows.halo_end * stretch.extent.width)};
    for (const Block& threads : dispatches_of(stretch)) {
        params.threads = {as_u32(threads.begin), as_u32(threads.end)};
        recorder.dispatch(kernel, arrays, ceil_div(threads.size(), group_threads), params,
                          stretch.thread_seconds * static_cast<double>(threads.size()));
    }
}

}  // namespace windrow::detail::segment
