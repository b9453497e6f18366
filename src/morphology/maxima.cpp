// A top is a pixel with nothing higher within the radius. Connected tops are of one height, and are
// a peak unless their plateau goes on into pixels that are no tops: then they are a shoulder.

#include <algorithm>
#include <atomic>
#include <windrow/elementwise.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "cpu/parallel.hpp"
#include "morphology/dilate.hpp"
#include "primitives/flags.hpp"
#include "regions/keep.hpp"
#include "regions/labels.hpp"

namespace windrow {

using namespace detail;

namespace {

struct MaximaParams {
    std::array<std::int32_t, 4> sides;
};

void dispatch_over(gpu::Recorder& recorder, std::string_view entry_point, const Raster& heights,
                   std::vector<Array> arrays, std::int64_t threads, const MaximaParams& params) {
    arrays.insert(arrays.begin(), heights.samples);
    if (heights.mask) {
        arrays.push_back(heights.mask);
    }
    const gpu::Defines defines{{"TYPE", name_of(heights.dtype)},
                               {"MASKED", static_cast<bool>(heights.mask)},
                               {"THREADS", word_threads}};
    recorder.dispatch(gpu::builtin(recorder.device(), "morphology/maxima.wgsl", entry_point,
                                   gpu::with_samples(heights, defines)),
                      std::move(arrays), ceil_div(threads, word_threads), params);
}

template <class T>
void flag_tops_cpu(const Raster& heights, const Array& highest, const Array& tops) {
    const T* const own = host_data<const T>(heights.samples);
    const T* const around = host_data<const T>(highest);
    const auto* const mask = heights.mask ? host_data<const std::uint8_t>(heights.mask) : nullptr;
    auto* const flags = host_data<std::uint8_t>(tops);
    cpu::parallel_for(
        tops.device(), tops.size(), cpu::copy_grain, [&](std::int64_t begin, std::int64_t end) {
            std::transform(own + begin, own + end, around + begin, flags + begin, std::equal_to{});
            if (mask != nullptr) {
                std::transform(flags + begin, flags + end, mask + begin, flags + begin,
                               [](std::uint8_t top, std::uint8_t in) { return in != 0 ? top : 0; });
            }
        });
}

template <class T>
void flag_shoulders_cpu(const Raster& heights, const Array& tops, const Array& shoulders,
                        int most_steps) {
    const Extent& extent = heights.extent;
    const T* const samples = host_data<const T>(heights.samples);
    const auto* const mask = heights.mask ? host_data<const std::uint8_t>(heights.mask) : nullptr;
    const auto* const labels = host_data<const std::uint32_t>(tops);
    const auto goes_on = [&](std::int64_t row, std::int64_t begin, std::int64_t end, T height) {
        for (std::int64_t x = std::max<std::int64_t>(begin, 0); x < std::min(end, extent.width);
             ++x) {
            const std::int64_t other = (row * extent.width) + x;
            if (labels[other] == 0 && samples[other] == height && (!mask || mask[other] != 0)) {
                return true;
            }
        }
        return false;
    };
    const auto check_run = [&](std::int64_t row, std::int64_t begin, std::int64_t end) {
        for (int beside = 0; beside < 9; ++beside) {
            const std::int64_t y = (row % extent.height) + (beside % 3) - 1;
            const std::int64_t z = (row / extent.height) + (beside / 3) - 1;
            const int steps = std::abs((beside % 3) - 1) + std::abs((beside / 3) - 1);
            const int wider = steps < most_steps ? 1 : 0;
            if (steps <= most_steps && y >= 0 && y < extent.height && z >= 0 && z < extent.depth &&
                goes_on((z * extent.height) + y, begin - wider, end + wider,
                        samples[(row * extent.width) + begin])) {
                return true;
            }
        }
        return false;
    };
    const std::int64_t count = shoulders.size();
    auto* const flags = host_data<std::uint32_t>(shoulders);
    cpu::parallel_for(
        tops.device(), extent.rows(), rows_per_task(extent.width),
        [&](std::int64_t first, std::int64_t last) {
            std::vector<std::uint32_t> positions(extent.width + position_slack);
            for (std::int64_t row = first; row < last; ++row) {
                for_each_run(labels + (row * extent.width), extent.width, count, positions.data(),
                             [&](std::uint32_t label, std::int64_t begin, std::int64_t end) {
                                 if (check_run(row, begin, end)) {
                                     std::atomic_ref(flags[label - 1]).store(1);
                                 }
                             });
            }
        });
}

}  // namespace

Components local_maxima(const Array& heights, const MaximaOptions& options) {
    constexpr std::string_view name = "local_maxima";
    Raster source = raster_of_values(name, "heights", heights, options.spacing);
    source.mask = checked_mask(name, options.mask, source);
    const Extent& extent = source.extent;
    const Device device = source.device();
    gpu::Recorder recorder(device, name);
    recorder.require_fits_binding(4 * extent.pixels());

    std::array<std::int64_t, 3> reach = reach_within(name, options.radius, source);
    for (int axis = 0; axis < 3; ++axis) {
        reach[axis] = std::max<std::int64_t>(reach[axis], sides_of(extent)[axis] > 1 ? 1 : 0);
    }
    const Array highest = dilate_by_box(recorder, {source, Coding::rising_keys}, reach).samples;
    const Array tops = Array::empty(device, DType::u8, pixel_shape(extent));
    const int most_steps = options.diagonal ? extent.axes : 1;
    const MaximaParams params{
        {as_i32(extent.width), as_i32(extent.height), as_i32(extent.depth), most_steps}};
    if (device.is_gpu()) {
        dispatch_over(recorder, "flag_tops", source, {highest, tops}, ceil_div(tops.size(), 4),
                      params);
    } else {
        with_value_type(source.dtype, [&]<class T>(T) { flag_tops_cpu<T>(source, highest, tops); });
    }

    const int corner_neighbours = extent.axes == 3 ? 26 : 8;
    Components plateaus = connected_components(
        tops, {.connectivity = options.diagonal ? corner_neighbours : 2 * extent.axes});
    const std::int64_t count = plateaus.count.read<std::uint32_t>()[0];
    if (count == 0) {
        return plateaus;
    }
    const Array shoulders = Array::zeros(device, DType::u32, {count});
    if (device.is_gpu()) {
        dispatch_over(recorder, "flag_shoulders", source, {plateaus.labels, shoulders},
                      extent.pixels(), params);
    } else {
        with_value_type(source.dtype, [&]<class T>(T) {
            flag_shoulders_cpu<T>(source, plateaus.labels, shoulders, most_steps);
        });
    }
    return keep_regions(plateaus.labels, extent, subtract(1, shoulders));
}

}  // namespace windrow
