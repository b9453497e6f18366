#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "core/interrupt.hpp"
#include "morphology/watershed.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t watershed_threads = 256;
// With its halo, a tile's costs fit WebGPU's 16 KiB of workgroup memory.
constexpr Extent flat_tile{.width = 32, .height = 32};
constexpr Extent deep_tile{.width = 16, .height = 8, .depth = 8};
constexpr std::int64_t most_sweeps_in_a_round = 96;
// For each pixel, on an H100, if half the tiles take all their sweeps.
constexpr double round_seconds = 5e-11;
// Past either of these the host is faster. Nuclei take about 6 rounds and 30 sweeps a tile.
constexpr std::int64_t most_rounds = 1024;
constexpr std::int64_t most_sweeps_of_a_tile = 1024;
// Between two waits, which grows with the rounds so far.
constexpr std::int64_t first_rounds = 8;
constexpr std::int64_t most_rounds_unchecked = 32;
constexpr std::int64_t hops_in_a_pass = 64;

struct WatershedParams {
    std::array<std::int32_t, 4> sides;
};

}  // namespace

Array watershed_gpu(gpu::Recorder& recorder, const Raster& heights, const Array& seeds) {
    const Device& device = recorder.device();
    const Extent& extent = heights.extent;
    recorder.require_fits_binding(4 * extent.pixels());
    const Extent tile = extent.depth > 1 ? deep_tile : flat_tile;
    const std::int64_t tiles = ceil_div(extent.width, tile.width) *
                               ceil_div(extent.height, tile.height) *
                               ceil_div(extent.depth, tile.depth);
    const auto kernel = [&](std::string_view entry_point) {
        const bool is_masked = entry_point == "sow" && heights.mask;
        return gpu::builtin(device, "morphology/watershed.wgsl", entry_point,
                            gpu::with_samples(heights, {{"TYPE", name_of(heights.dtype)},
                                                        {"MASKED", is_masked},
                                                        {"THREADS", watershed_threads},
                                                        {"TILE_WIDTH", tile.width},
                                                        {"TILE_HEIGHT", tile.height},
                                                        {"TILE_DEPTH", tile.depth},
                                                        {"MOST_SWEEPS", most_sweeps_in_a_round},
                                                        {"HOPS", hops_in_a_pass}}));
    };
    WatershedParams params{{as_i32(extent.width), as_i32(extent.height), as_i32(extent.depth), 0}};
    const auto for_each_pixel = [&](std::string_view entry_point, std::vector<Array> arrays) {
        recorder.dispatch(kernel(entry_point), std::move(arrays),
                          ceil_div(extent.pixels(), watershed_threads), params);
    };
    const auto words = [&] { return Array::empty(device, DType::u32, pixel_shape(extent)); };

    Array levels = words();
    const Array steps = words();
    std::vector arrays{heights.samples, seeds, levels, steps};
    if (heights.mask) {
        arrays.push_back(heights.mask);
    }
    for_each_pixel("sow", std::move(arrays));

    const Kernel relax = kernel("relax");
    const Array progress = Array::zeros(device, DType::u32, {2 + tiles});
    std::int32_t& round = params.sides[3];
    for (bool is_settled = false; !is_settled;) {
        for (auto left = std::clamp<std::int64_t>(round, first_rounds, most_rounds_unchecked);
             left > 0; --left) {
            ++round;
            recorder.dispatch(relax, {heights.samples, levels, steps, progress}, tiles, params,
                              round_seconds * static_cast<double>(extent.pixels()));
        }
        const std::vector<std::uint32_t> report = progress.slice(0, 2).read<std::uint32_t>();
        // Work that a round leaves is taken up in the next two.
        is_settled = std::int64_t{report[0]} + 2 <= round;
        if (!is_settled && (round >= most_rounds || report[1] > most_sweeps_of_a_tile * tiles)) {
            return {};
        }
        poll_interrupt();
    }

    const Array parents = words();
    for_each_pixel("link", {seeds, levels, steps, parents});
    for (std::int64_t length = 1; length < extent.pixels(); length *= hops_in_a_pass) {
        for_each_pixel("follow", {parents});
    }
    for_each_pixel("paint", {seeds, steps, parents, levels});
    return levels;
}

}  // namespace windrow::detail
