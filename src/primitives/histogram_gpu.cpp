#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/shaders.hpp"
#include "primitives/histogram.hpp"
#include "primitives/window.hpp"

namespace windrow::detail {
namespace {

/// As many counts as WebGPU's guaranteed workgroup memory holds.
constexpr std::int64_t max_local_bins = 4096;
/// The vec4s that a thread loads at once. With edges it takes one, as that code is long.
constexpr std::int64_t histogram_rows = 4;
/// Enough workgroups to fill a large GPU. Each adds all its counts to the result, so not more.
constexpr std::int64_t max_runs = 2048;

struct HistogramParams {
    std::array<std::uint32_t, 4> window;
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

Array histogram_gpu(const Array& values, const Binning& binning) {
    const Device device = values.device();
    gpu::require_fits_binding("histogram", device, binning.bins * 4);
    const std::int64_t bytes = size_of(values.dtype());
    const bool has_edges = !binning.edges.empty();
    const Kernel kernel =
        gpu::builtin(device, "primitives/histogram.wgsl", "histogram",
                     {{"TYPE", has_edges && bytes == 4 ? name_of(values.dtype()) : "u32"},
                      {"BYTES", bytes},
                      {"EDGES", has_edges ? 1 : 0},
                      {"LOCAL_BINS", local_bins(binning.bins)},
                      {"ROWS", has_edges ? 1 : histogram_rows}});
    Array counts = Array::empty(device, DType::u32, {binning.bins});
    const Array edges = has_edges ? upload(device, binning.edges) : Array();

    Batch batch(device, "histogram");
    gpu::clear(batch, counts);
    const std::int64_t tile = primitive_threads * histogram_rows * 16 / bytes;
    for (const Window& window : windows(values, bytes, tile)) {
        const std::int64_t run_size = round_up(ceil_div(window.size, max_runs), tile);
        std::vector<Array> arrays{window.count, window.quads_of(values), counts};
        if (has_edges) {
            arrays.push_back(edges);
        }
        batch.dispatch(
            kernel, std::move(arrays), gpu::spread(device, ceil_div(window.size, run_size)),
            HistogramParams{
                .window = window.params,
                .run_size = static_cast<std::uint32_t>(run_size),
                .bins = static_cast<std::uint32_t>(has_edges ? edges.capacity() : binning.bins),
                .greatest_key = binning.greatest_key,
                .origin = binning.origin,
                .scale = binning.scale});
    }
    gpu::submit_soon(batch);
    return counts;
}

}  // namespace windrow::detail
