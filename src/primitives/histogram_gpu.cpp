#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/recorder.hpp"
#include "primitives/elements.hpp"
#include "primitives/histogram.hpp"

namespace windrow::detail {
namespace {

/// As many counts as WebGPU's guaranteed workgroup memory holds.
constexpr std::int64_t max_local_bins = 4096;
/// The vec4s that a thread loads at once. With edges it takes one, as that code is long.
constexpr std::int64_t histogram_rows = 4;
/// Enough workgroups to fill a large GPU. Each adds all its counts to the result, so not more.
constexpr std::int64_t max_runs = 2048;
/// An allowance for each element where counts are not local, since all may fall in one bin.
constexpr double crowded_bin_seconds = 0.25e-9;

struct HistogramParams {
    std::array<std::uint32_t, 4> block;
    std::uint32_t run_size;
    std::uint32_t bins;
    std::uint32_t greatest_key;
    float origin;
    float scale;
    std::uint32_t unused;
    std::array<std::uint32_t, 2> padding;
};

/// Room in workgroup memory: none, or one of two sizes, since more of it lets fewer workgroups run.
std::int64_t local_bins(std::int64_t bins) {
    if (bins > max_local_bins) {
        return 0;
    }
    return bins > max_local_bins / 4 ? max_local_bins : max_local_bins / 4;
}

}  // namespace

Array histogram_gpu(gpu::Recorder& recorder, const Array& values, const Binning& binning) {
    const Device device = values.device();
    recorder.require_fits_binding(binning.bins * 4);
    const std::int64_t bytes = size_of(values.dtype());
    const bool has_edges = !binning.edges.empty();
    const Kernel kernel =
        element_kernel(device, "primitives/histogram.wgsl", "histogram",
                       {{"TYPE", has_edges && bytes == 4 ? name_of(values.dtype()) : "u32"},
                        {"BYTES", bytes},
                        {"EDGES", has_edges ? 1 : 0},
                        {"LOCAL_BINS", local_bins(binning.bins)},
                        {"ROWS", has_edges ? 1 : histogram_rows}});
    Array counts = Array::empty(device, DType::u32, {binning.bins});
    const Array edges = has_edges ? upload(device, binning.edges) : Array();

    recorder.clear(counts);
    const std::int64_t tile = primitive_threads * histogram_rows * 16 / bytes;
    const gpu::Demand demand{
        .item_bytes = bytes,
        .multiple = tile,
        .item_seconds = local_bins(binning.bins) == 0 ? crowded_bin_seconds : 0};
    for (const ElementBlock& block : element_blocks(recorder, values, demand)) {
        const std::int64_t run_size = round_up(ceil_div(block.size(), max_runs), tile);
        std::vector<Array> arrays{block.count, block.quads_of(values), counts};
        if (has_edges) {
            arrays.push_back(edges);
        }
        recorder.dispatch(
            kernel, std::move(arrays), ceil_div(block.size(), run_size),
            HistogramParams{.block = block.params,
                            .run_size = as_u32(run_size),
                            .bins = as_u32(has_edges ? edges.capacity() : binning.bins),
                            .greatest_key = binning.greatest_key,
                            .origin = binning.origin,
                            .scale = binning.scale},
            demand.seconds(block));
    }
    return counts;
}

}  // namespace windrow::detail
