#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/shaders.hpp"
#include "primitives/compact.hpp"
#include "primitives/scan.hpp"
#include "primitives/window.hpp"

namespace windrow::detail {
namespace {

/// Each thread turns 32 flags into one word.
constexpr std::int64_t compact_tile = primitive_threads * 32;

struct CompactParams {
    std::array<std::uint32_t, 4> window;
    std::uint32_t output_first;
    std::uint32_t output_size;
    std::uint32_t output_capacity;
    std::uint32_t padding;
};

Kernel compact_kernel(const Compaction& job, std::string_view entry_point, bool reads_flags,
                      bool writes_entries) {
    // What an entry point does not use is held constant, so that it is not compiled again for it.
    return gpu::builtin(job.flags.device(), "primitives/compact.wgsl", entry_point,
                        {{"FLAG_BYTES", reads_flags ? size_of(job.flags.dtype()) : 4},
                         {"VALUE_WORDS", writes_entries && job.values ? job.entry_bytes / 4 : 0}});
}

/// Runs a kernel that moves one window's entries. Only the device knows where they land, so it runs
/// for each part of the output that one binding holds, up to entry `end`.
void write_output(Batch& batch, const Compaction& job, const Kernel& kernel, const Window& window,
                  std::vector<Array> arrays, std::int64_t workgroups, std::int64_t end) {
    const Device device = job.flags.device();
    if (job.values) {
        arrays.push_back(window.of(job.values, job.entry_bytes));
    }
    arrays.emplace_back();
    const std::int64_t step =
        gpu::limits(device).max_binding_bytes / job.entry_bytes / compact_tile * compact_tile;
    for (std::int64_t first = 0; first < end; first += step) {
        const std::int64_t size = std::min(step, end - first);
        arrays.back() = byte_range(job.output, first * job.entry_bytes, size * job.entry_bytes);
        batch.dispatch(
            kernel, arrays, gpu::spread(device, workgroups),
            CompactParams{.window = window.params,
                          .output_first = static_cast<std::uint32_t>(first),
                          .output_size = static_cast<std::uint32_t>(size),
                          .output_capacity = static_cast<std::uint32_t>(job.output.capacity())});
    }
}

Array pack(Batch& batch, const Compaction& job, const std::vector<Window>& parts) {
    const Device device = job.flags.device();
    const Kernel mark = compact_kernel(job, "mark", true, false);
    const Kernel pack = compact_kernel(job, "pack", false, true);
    const std::int64_t all_tiles = ceil_div(capacity_elements(job.flags), compact_tile);
    const Array tile_counts = Array::empty(device, DType::u32, {all_tiles});

    std::vector<Array> marks;
    for (const Window& window : parts) {
        const std::int64_t tiles = ceil_div(window.size, compact_tile);
        marks.push_back(Array::empty(device, DType::u32, {tiles, primitive_threads}));
        batch.dispatch(mark, {window.count, window.quads_of(job.flags), marks.back(), tile_counts},
                       gpu::spread(device, tiles), CompactParams{.window = window.params});
    }
    // One tile's count is its own inclusive scan.
    const Scan ends = all_tiles == 1 ? Scan{.sums = tile_counts, .total = tile_counts}
                                     : scan_gpu(batch, tile_counts, {.inclusive = true});
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const Window& window = parts[i];
        write_output(batch, job, pack, window, {marks[i], ends.sums}, marks[i].capacity(),
                     window.first + window.size);
    }
    return ends.total;
}

Array place(Batch& batch, const Compaction& job, const std::vector<Window>& parts) {
    const Kernel place = compact_kernel(job, "place", true, true);
    Array kept = Array::empty(job.flags.device(), DType::u32, {1});
    for (const Window& window : parts) {
        write_output(batch, job, place, window,
                     {window.count, window.quads_of(job.flags), window.of(job.offsets, 4), kept},
                     ceil_div(window.size, primitive_threads * 4), job.output.capacity());
    }
    return kept;
}

}  // namespace

Array compact_gpu(const Compaction& job) {
    Batch batch(job.flags.device(), "compact");
    const std::vector<Window> parts = windows(job.flags, job.entry_bytes, compact_tile);
    Array kept = job.offsets ? place(batch, job, parts) : pack(batch, job, parts);
    gpu::submit_soon(batch);
    return kept;
}

}  // namespace windrow::detail
