#include <bit>

#include "core/arithmetic.hpp"
#include "core/rasters.hpp"
#include "filters/filters.hpp"
#include "gpu/blocks.hpp"

namespace windrow::detail {
namespace {

// 256 threads. At radius 7 the tile and its halo take 9.4 KiB, within WebGPU's least limit.
constexpr std::int64_t tile_width = 64;
constexpr std::int64_t tile_height = 16;
// Each pixel of each window, on an H100. The default bilateral filter takes about half of this.
constexpr double tap_seconds = 2e-12;

struct WindowParams {
    std::int32_t width;
    std::int32_t source_rows;
    std::int32_t first_row;
    std::int32_t end_row;
    std::array<std::array<std::uint32_t, 4>, 2> space;
    std::uint32_t gain;
    std::uint32_t shift;
    std::uint32_t zero_term;
    float real_gain;
    float real_space;
    std::uint32_t padding0;
    std::uint32_t padding1;
    std::uint32_t padding2;
};

/// Runs a window filter over blocks of rows.
Raster filter(gpu::Recorder& recorder, const Raster& source, std::string_view shader,
              gpu::Defines defines, std::int64_t radius, WindowParams params) {
    const std::int64_t width = source.extent.width;
    const std::int64_t taps = ((2 * radius) + 1) * ((2 * radius) + 1);
    const gpu::Demand each_row{.item_bytes = source.row_bytes(),
                               .reach = {radius, radius},
                               .item_seconds = tap_seconds * static_cast<double>(width * taps)};
    const std::vector<Block> blocks = gpu::blocks(recorder, source.extent.height, each_row);
    defines.insert(defines.end(), {{"TILE_WIDTH", tile_width},
                                   {"TILE_HEIGHT", tile_height},
                                   {"MASKED", static_cast<bool>(source.mask)}});
    const Kernel kernel = gpu::builtin(recorder.device(), shader, "main",
                                       gpu::with_samples(source, std::move(defines)));
    Raster result = empty_like(source);
    for (const Block& block : blocks) {
        params.width = as_i32(width);
        params.source_rows = as_i32(block.size_with_halo());
        params.first_row = as_i32(block.lead());
        params.end_row = as_i32(block.lead() + block.size());
        std::vector<Array> arrays{block.with_halo(source.samples), block.of(result.samples)};
        if (source.mask) {
            arrays.push_back(block.with_halo(source.mask));
        }
        recorder.dispatch(kernel, std::move(arrays),
                          ceil_div(width, tile_width) * ceil_div(block.size(), tile_height), params,
                          each_row.seconds(block));
    }
    return result;
}

}  // namespace

Raster median_gpu(gpu::Recorder& recorder, const Raster& source, int size) {
    return filter(recorder, source, "filters/median.wgsl", {{"SIZE", size}}, size / 2, {});
}

Raster bilateral_gpu(gpu::Recorder& recorder, const Raster& source,
                     const BilateralWeights& weights) {
    const bool narrow = weights.arithmetic == BilateralArithmetic::narrow;
    return filter(
        recorder, source, narrow ? "filters/bilateral_narrow.wgsl" : "filters/bilateral.wgsl",
        {{"ARITHMETIC", weights.arithmetic == BilateralArithmetic::real ? "real" : "wide"},
         {"RADIUS", weights.radius},
         {"FALLOFF_OFFSET", falloff_offset},
         {"FALLOFF_FLOOR", falloff_floor},
         {"MAX_SCALED_DIFFERENCE", max_scaled_difference}},
        weights.radius,
        {.space = std::bit_cast<decltype(WindowParams::space)>(weights.space),
         .gain = weights.gain,
         .shift = weights.shift,
         .zero_term = weights.zero_term,
         .real_gain = weights.real_gain,
         .real_space = weights.real_space});
}

}  // namespace windrow::detail
