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
#include "segment/connectivity.hpp"
#include "segment/piece_runs.hpp"

namespace windrow {

using namespace detail;

namespace {

constexpr std::string_view maxima_name = "local_maxima";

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

Components peaks_gpu(gpu::Recorder& recorder, const Raster& heights, const Array& highest,
                     int connectivity, int most_steps) {
    const Extent& extent = heights.extent;
    const MaximaParams params{
        {as_i32(extent.width), as_i32(extent.height), as_i32(extent.depth), most_steps}};
    const Array tops = Array::empty(recorder.device(), DType::u8, pixel_shape(extent));
    dispatch_over(recorder, "flag_tops", heights, {highest, tops}, ceil_div(tops.size(), 4),
                  params);
    Components plateaus = connected_components(tops, {connectivity});
    const std::int64_t count = plateaus.count.read<std::uint32_t>()[0];
    if (count == 0) {
        return plateaus;
    }
    const Array shoulders = Array::zeros(recorder.device(), DType::u32, {count});
    dispatch_over(recorder, "flag_shoulders", heights, {plateaus.labels, shoulders},
                  extent.pixels(), params);
    return keep_regions(plateaus.labels, extent, subtract(1, shoulders));
}

template <class T>
Array tops_cpu(const Raster& heights, const Array& highest) {
    Array tops = Array::empty(heights.device(), DType::u8, pixel_shape(heights.extent));
    const T* const own = host_data<const T>(heights.samples);
    const T* const around = host_data<const T>(highest);
    const auto* const mask = heights.mask ? host_data<const std::uint8_t>(heights.mask) : nullptr;
    auto* const flags = host_data<std::uint8_t>(tops);
    cpu::parallel_for(
        tops.device(), tops.size(), cpu::copy_grain, [&](std::int64_t begin, std::int64_t end) {
            std::transform(own + begin, own + end, around + begin, flags + begin, std::equal_to{});
            if (mask != nullptr) {
                std::transform(
                    flags + begin, flags + end, mask + begin, flags + begin,
                    [](std::uint8_t top, std::uint8_t in) { return top & (in != 0 ? 1 : 0); });
            }
        });
    return tops;
}

template <class T>
Components peaks_cpu(const Raster& heights, const Array& highest, int most_steps) {
    const Extent& extent = heights.extent;
    const Array tops = tops_cpu<T>(heights, highest);
    const T* const samples = host_data<const T>(heights.samples);
    const auto* const mask = heights.mask ? host_data<const std::uint8_t>(heights.mask) : nullptr;
    const auto* const is_top = host_data<const std::uint8_t>(tops);
    const auto goes_on = [&](std::int64_t row, std::int64_t begin, std::int64_t end, T height) {
        for (std::int64_t x = std::max<std::int64_t>(begin, 0); x < std::min(end, extent.width);
             ++x) {
            const std::int64_t other = (row * extent.width) + x;
            if (is_top[other] == 0 && samples[other] == height && (!mask || mask[other] != 0)) {
                return true;
            }
        }
        return false;
    };
    const auto is_shoulder = [&](std::int64_t row, const segment::PieceRun& run) {
        for (int beside = 0; beside < 9; ++beside) {
            const std::int64_t y = (row % extent.height) + (beside % 3) - 1;
            const std::int64_t z = (row / extent.height) + (beside / 3) - 1;
            const int steps = std::abs((beside % 3) - 1) + std::abs((beside / 3) - 1);
            const int wider = steps < most_steps ? 1 : 0;
            if (steps <= most_steps && y >= 0 && y < extent.height && z >= 0 && z < extent.depth &&
                goes_on((z * extent.height) + y, run.begin - (row * extent.width) - wider,
                        run.end - (row * extent.width) + wider, samples[run.begin])) {
                return true;
            }
        }
        return false;
    };
    const segment::PieceRuns plateaus =
        segment::find_piece_runs(maxima_name, tops, extent, most_steps);
    std::vector<std::uint32_t> numbers(plateaus.count, 1);
    plateaus.for_each_row([&](std::int64_t row, std::span<const segment::PieceRun> runs) {
        for (const segment::PieceRun& run : runs) {
            if (is_shoulder(row, run)) {
                std::atomic_ref(numbers[run.piece]).store(0, std::memory_order_relaxed);
            }
        }
    });
    std::uint32_t count = 0;
    for (std::uint32_t& number : numbers) {
        number = number != 0 ? ++count : 0;
    }
    const Array labels = Array::empty(heights.device(), DType::u32, pixel_shape(extent));
    plateaus.paint<std::uint32_t>(numbers, 0, labels);
    return {labels, upload(heights.device(), std::array{count})};
}

}  // namespace

Components local_maxima(const Array& heights, const MaximaOptions& options) {
    Raster source = raster_of_values(maxima_name, "heights", heights, options.spacing);
    source.mask = checked_mask(maxima_name, options.mask, source);
    const Extent& extent = source.extent;
    const int most_steps =
        segment::steps_of_connectivity(maxima_name, options.connectivity, extent);
    const Device device = source.device();
    gpu::Recorder recorder(device, maxima_name);
    recorder.require_fits_binding(4 * extent.pixels());

    std::array<std::int64_t, 3> reach = reach_within(maxima_name, options.radius, source);
    for (int axis = 0; axis < 3; ++axis) {
        reach[axis] = std::max<std::int64_t>(reach[axis], sides_of(extent)[axis] > 1 ? 1 : 0);
    }
    const Array highest = dilate_by_box(recorder, {source, Coding::rising_keys}, reach).samples;
    if (device.is_gpu()) {
        return peaks_gpu(recorder, source, highest, options.connectivity, most_steps);
    }
    return with_value_type(source.dtype,
                           [&]<class T>(T) { return peaks_cpu<T>(source, highest, most_steps); });
}

}  // namespace windrow
