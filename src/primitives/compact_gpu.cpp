#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/recorder.hpp"
#include "primitives/compact.hpp"
#include "primitives/elements.hpp"
#include "primitives/scan.hpp"

namespace windrow::detail {
namespace {

/// Each thread turns 32 flags into one word.
constexpr std::int64_t compact_tile = primitive_threads * 32;

struct CompactParams {
    std::array<std::uint32_t, 4> block;
    std::uint32_t output_first;
    std::uint32_t output_size;
    std::uint32_t output_capacity;
    std::uint32_t padding;
};

gpu::Demand demand_of(const Compaction& job) {
    return {.item_bytes = job.entry_bytes, .multiple = compact_tile};
}

Kernel compact_kernel(const Compaction& job, std::string_view entry_point, bool reads_flags,
                      bool writes_entries) {
    // What an entry point does not use is held constant, so that it is not compiled again for it.
    return element_kernel(
        job.flags.device(), "primitives/compact.wgsl", entry_point,
        {{"TILE_SIZE", compact_tile},
         {"FLAG_BYTES", reads_flags ? size_of(job.flags.dtype()) : 4},
         {"VALUE_WORDS", writes_entries && job.values ? job.entry_bytes / 4 : 0}});
}

/// Runs a kernel that moves one block's entries. Only the device knows where they land, so it runs
/// for each part of the output that one binding holds, up to entry `end`.
void write_output(gpu::Recorder& recorder, const Compaction& job, const Kernel& kernel,
                  const ElementBlock& block, std::vector<Array> arrays, std::int64_t workgroups,
                  std::int64_t end) {
    if (job.values) {
        arrays.push_back(block.bytes_of(job.values, job.entry_bytes));
    }
    arrays.emplace_back();
    for (const Block& part : gpu::blocks(recorder, end, demand_of(job))) {
        arrays.back() =
            byte_range(job.output, part.begin * job.entry_bytes, part.size() * job.entry_bytes);
        recorder.dispatch(kernel, arrays, workgroups,
                          CompactParams{.block = block.params,
                                        .output_first = as_u32(part.begin),
                                        .output_size = as_u32(part.size()),
                                        .output_capacity = as_u32(job.output.capacity())});
    }
}

Array pack(gpu::Recorder& recorder, const Compaction& job, const std::vector<ElementBlock>& parts) {
    const Device device = job.flags.device();
    const Kernel mark = compact_kernel(job, "mark", true, false);
    const Kernel pack = compact_kernel(job, "pack", false, true);
    const std::int64_t all_tiles = ceil_div(capacity_elements(job.flags), compact_tile);
    const Array tile_counts = Array::empty(device, DType::u32, {all_tiles});

    std::vector<Array> marks;
    for (const ElementBlock& block : parts) {
        const std::int64_t tiles = ceil_div(block.size(), compact_tile);
        marks.push_back(Array::empty(device, DType::u32, {tiles, primitive_threads}));
        recorder.dispatch(mark, {block.count, block.quads_of(job.flags), marks.back(), tile_counts},
                          tiles, CompactParams{.block = block.params});
    }
    // One tile's count is its own inclusive scan.
    const Scan ends = all_tiles == 1 ? Scan{.sums = tile_counts, .total = tile_counts}
                                     : scan_gpu(recorder, tile_counts, {.inclusive = true});
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const ElementBlock& block = parts[i];
        write_output(recorder, job, pack, block, {marks[i], ends.sums}, marks[i].capacity(),
                     block.end);
    }
    return ends.total;
}

Array place(gpu::Recorder& recorder, const Compaction& job,
            const std::vector<ElementBlock>& parts) {
    const Kernel place = compact_kernel(job, "place", true, true);
    Array kept = Array::empty(job.flags.device(), DType::u32, {1});
    for (const ElementBlock& block : parts) {
        write_output(recorder, job, place, block,
                     {block.count, block.quads_of(job.flags), block.bytes_of(job.offsets, 4), kept},
                     ceil_div(block.size(), primitive_threads * 4), job.output.capacity());
    }
    return kept;
}

}  // namespace

Array compact_gpu(gpu::Recorder& recorder, const Compaction& job) {
    const std::vector<ElementBlock> parts = element_blocks(recorder, job.flags, demand_of(job));
    return job.offsets ? place(recorder, job, parts) : pack(recorder, job, parts);
}

}  // namespace windrow::detail
