#include "regions/keep.hpp"

#include <algorithm>
#include <windrow/elementwise.hpp>
#include <windrow/primitives.hpp>
#include <windrow/regions.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "regions/batch_labels.hpp"

namespace windrow {
namespace detail {
namespace {

constexpr std::int64_t row_threads = 64;

struct BorderParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t slices;
    std::uint32_t regions;
};

}  // namespace

Array touches_border(gpu::Recorder& recorder, const Array& labels, const Extent& extent,
                     std::int64_t count) {
    const Device& device = recorder.device();
    Array touches = Array::zeros(device, DType::u32, {count});
    if (count == 0 || extent.pixels() == 0) {
        return touches;
    }
    if (device.is_gpu()) {
        recorder.require_fits_binding(capacity_bytes(labels));
        recorder.dispatch(
            gpu::builtin(device, "regions/keep.wgsl", "flag_border", {{"THREADS", row_threads}}),
            {labels, touches}, extent.rows(),
            BorderParams{.width = as_u32(extent.width),
                         .height = as_u32(extent.height),
                         .slices = as_u32(extent.axes == 3 ? extent.depth : 0),
                         .regions = as_u32(count)});
        return touches;
    }
    auto* const flags = host_data<std::uint32_t>(touches);
    const auto* const pixels = host_data<const std::uint32_t>(labels);
    for (std::int64_t row = 0; row < extent.rows(); ++row) {
        const std::int64_t step =
            is_border_row(extent, row) ? 1 : std::max<std::int64_t>(extent.width - 1, 1);
        for (std::int64_t x = 0; x < extent.width; x += step) {
            const std::uint32_t region = pixels[(row * extent.width) + x] - 1;
            if (region < count) {
                flags[region] = 1;
            }
        }
    }
    return touches;
}

Array paint_numbers(const Array& labels, const Extent& extent, const Array& numbers) {
    return paint_regions(labels.reshape({extent.rows(), extent.width}), numbers)
        .reshape(pixel_shape(extent));
}

Components keep_regions(const Array& labels, const Extent& extent, const Array& kept) {
    const Scan numbers = scan(kept, {.inclusive = true});
    return {paint_numbers(labels, extent, multiply(numbers.sums, kept)), numbers.total};
}

}  // namespace detail

Regions drop_regions(const Regions& regions, const DropOptions& options) {
    using namespace detail;
    constexpr std::string_view name = "drop_regions";
    require_no_batch(name, regions);
    require(options.min_area >= 0, name, ": min_area must be at least 0, got ", options.min_area);
    require(options.max_area == 0 || options.max_area >= options.min_area, name,
            ": max_area must be 0 or at least min_area, got ", options.max_area);
    const Array labels = regions.labels();
    if (regions.count() == 0) {
        return {Array::zeros(labels.device(), DType::u32, labels.shape()), 0};
    }
    const Extent extent = extent_of(name, "labels", labels);
    gpu::Recorder recorder(labels.device(), name);
    constexpr std::int64_t any_area = 0xffffffff;
    const Array area = region_stats(regions).area;
    Array kept = greater(area, std::clamp<std::int64_t>(options.min_area - 1, 0, any_area));
    if (options.max_area != 0) {
        kept = bitwise_and(kept, less_equal(area, std::min(options.max_area, any_area)));
    }
    if (options.border) {
        kept = select(touches_border(recorder, labels, extent, regions.count()), 0, kept);
    }
    return keep_regions(labels, extent, cast(kept, DType::u32));
}

}  // namespace windrow
