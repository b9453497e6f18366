#include <bit>
#include <functional>

#include "core/arithmetic.hpp"
#include "filters/band_filters.hpp"
#include "gpu/blocks.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t threads = 128;
// The items that a thread of the median makes. It first sorts 2 or 4 more for nothing.
constexpr std::int64_t median_run = 16;
// Each sample of each window, on an H100.
constexpr double median_tap_seconds = 1e-12;
constexpr double bilateral_tap_seconds = 3e-12;

struct BandWindowParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t source_items;
    std::uint32_t first_item;
    std::uint32_t end_item;
    std::uint32_t bands;
    std::uint32_t taps;
    std::uint32_t zero;
};

struct BandFilter {
    std::string_view shader;
    gpu::Defines defines;
    std::vector<Array> tables;
    std::int64_t reach = 0;  ///< In items.
    std::int64_t taps = 0;
    double tap_seconds = 0;
    /// For a block of so many items, of so many pixels each.
    std::function<std::int64_t(std::int64_t items, std::int64_t item_pixels)> workgroups;
};

/// Runs the filter over blocks of slices, or of an image's rows.
Raster run(gpu::Recorder& recorder, const Raster& source, BandFilter filter) {
    const Extent& extent = source.extent;
    const std::int64_t items = extent.axes == 3 ? extent.depth : extent.height;
    const std::int64_t item_pixels = extent.pixels() / items;
    const std::int64_t item_taps = item_pixels * source.channels.count * filter.taps;
    const gpu::Demand each_item{
        .item_bytes = item_pixels * source.pixel_bytes(),
        .reach = {filter.reach, filter.reach},
        .item_seconds = filter.tap_seconds * static_cast<double>(item_taps)};
    const std::vector<Block> blocks = gpu::blocks(recorder, items, each_item);
    filter.defines.insert(filter.defines.end(), {{"TYPE", name_of(source.dtype)},
                                                 {"SAMPLE_BYTES", size_of(source.dtype)},
                                                 {"MASKED", static_cast<bool>(source.mask)},
                                                 {"THREADS", threads}});
    const Kernel kernel = gpu::builtin(recorder.device(), filter.shader, "main", filter.defines);
    Raster result = empty_like(source);
    if (size_of(source.dtype) < 4) {
        recorder.clear(result.samples);
    }
    for (const Block& block : blocks) {
        std::vector<Array> arrays{block.with_halo(source.samples), block.of(result.samples)};
        if (source.mask) {
            arrays.push_back(block.with_halo(source.mask));
        }
        arrays.insert(arrays.end(), filter.tables.begin(), filter.tables.end());
        recorder.dispatch(kernel, std::move(arrays), filter.workgroups(block.size(), item_pixels),
                          BandWindowParams{.width = as_u32(extent.width),
                                           .height = as_u32(item_pixels / extent.width),
                                           .source_items = as_u32(block.size_with_halo()),
                                           .first_item = as_u32(block.lead()),
                                           .end_item = as_u32(block.lead() + block.size()),
                                           .bands = as_u32(source.channels.count),
                                           .taps = as_u32(filter.taps)},
                          each_item.seconds(block));
    }
    return result;
}

template <class T>
Array table_of(const Device& device, const std::vector<T>& entries) {
    const std::span bytes = std::as_bytes(std::span(entries));
    return upload(device, bytes, DType::u32, {static_cast<std::int64_t>(bytes.size() / 4)});
}

}  // namespace

Raster band_median_gpu(gpu::Recorder& recorder, const Raster& source, int size) {
    const std::int64_t rows = source.extent.axes == 3 ? size : 1;
    return run(recorder, source,
               {.shader = "filters/band_median.wgsl",
                .defines = {{"SIZE", size}, {"ROWS", rows}, {"RUN", median_run}, {"CHANNELS", 1}},
                .reach = size / 2,
                .taps = rows * size * size,
                .tap_seconds = median_tap_seconds,
                .workgroups = [&](std::int64_t items, std::int64_t item_pixels) {
                    return ceil_div(items, median_run) *
                           ceil_div(item_pixels * source.channels.count, threads);
                }});
}

Raster band_bilateral_gpu(gpu::Recorder& recorder, const Raster& source,
                          const BandWeights& weights) {
    const int item_axis = 3 - source.extent.axes;
    std::vector<BandWeights::Tap> taps = weights.taps;
    for (BandWeights::Tap& tap : taps) {
        std::swap(tap.offset[0], tap.offset[item_axis]);
    }
    const auto bits = [](float value) { return std::int64_t{std::bit_cast<std::uint32_t>(value)}; };
    return run(
        recorder, source,
        {.shader = "filters/band_bilateral.wgsl",
         .defines = {{"CHANNELS", source.channels.count},
                     {"WEIGHTLESS_OCTAVES", weightless_octaves},
                     {"MAX_DIFFERENCE", max_band_difference},
                     {"POWER_TERM_0", bits(power_terms[0])},
                     {"POWER_TERM_1", bits(power_terms[1])},
                     {"POWER_TERM_2", bits(power_terms[2])},
                     {"POWER_TERM_3", bits(power_terms[3])},
                     {"RECIPROCAL_SEED", reciprocal_seed},
                     {"RECIPROCAL_STEPS", reciprocal_steps},
                     {"LEAST_MEAN", bits(least_mean)}},
         .tables = {table_of(source.device(), taps), table_of(source.device(), weights.scales)},
         .reach = weights.reach[item_axis],
         .taps = std::ssize(taps),
         .tap_seconds = bilateral_tap_seconds,
         .workgroups = [](std::int64_t items, std::int64_t item_pixels) {
             return ceil_div(items * item_pixels, threads);
         }});
}

}  // namespace windrow::detail
