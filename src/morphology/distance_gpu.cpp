#include <algorithm>
#include <bit>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "morphology/distance.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t distance_threads = 256;
constexpr std::int64_t near_steps = 32;
// One thread may walk a whole line.
constexpr std::int64_t max_side = 1 << 16;
constexpr std::int64_t max_pixels = 1 << 29;
// At worst, for each pixel on an H100.
constexpr double search_seconds = 3e-11;

struct DistanceParams {
    std::uint32_t lines;
    std::uint32_t length;
    std::uint32_t inner;
    std::uint32_t weight;
    float unit;
    std::uint32_t is_last;
    std::uint32_t far;
    std::uint32_t padding;
};

}  // namespace

Array distances_gpu(gpu::Recorder& recorder, const Array& flags, const Extent& extent,
                    const Metric& metric) {
    const Device& device = recorder.device();
    const std::int64_t pixels = extent.pixels();
    if (std::ranges::max(sides_of(extent)) > max_side || pixels > max_pixels) {
        fail(ErrorCode::limit_exceeded, recorder.operation(), ": a GPU takes at most ", max_side,
             " pixels a side and ", max_pixels, " in all, got ", pixel_shape(extent));
    }
    recorder.require_fits_binding(4 * pixels);
    const auto words = [&](std::int64_t count) {
        return Array::empty(device, DType::u32, {count});
    };
    const auto square_bits = [&](double square) {
        return metric.is_whole ? static_cast<std::uint32_t>(square)
                               : std::bit_cast<std::uint32_t>(static_cast<float>(square));
    };
    DistanceParams params{.lines = as_u32(extent.rows()),
                          .length = as_u32(extent.width),
                          .inner = 1,
                          .weight = square_bits(metric.weights[2]),
                          .unit = metric.unit,
                          .far = square_bits(metric.is_whole ? whole_far : real_far)};
    const auto run = [&](std::string_view entry_point, std::vector<Array> arrays,
                         std::int64_t count, std::optional<double> seconds = {}) {
        const gpu::Defines defines{{"SQUARE", metric.is_whole ? "i32" : "f32"},
                                   {"THREADS", distance_threads},
                                   {"NEAR", near_steps}};
        recorder.dispatch(gpu::builtin(device, "morphology/distance.wgsl", entry_point, defines),
                          std::move(arrays), ceil_div(count, distance_threads), params, seconds);
    };

    const Array bits = words(extent.rows() * ceil_div(extent.width, 32));
    const Array beside = words(2 * bits.size());
    Array squares = words(pixels);
    run("pack_rows", {flags, bits}, bits.size());
    run("link_rows", {bits, beside}, extent.rows());
    run("measure_rows", {bits, beside, squares}, pixels);

    const double seconds = search_seconds * static_cast<double>(pixels);
    for (int axis = 1; axis >= 3 - extent.axes; --axis) {
        params.inner *= params.length;
        params.length = as_u32(sides_of(extent)[axis]);
        params.lines /= params.length;
        params.weight = square_bits(metric.weights[axis]);
        params.is_last = axis == 3 - extent.axes ? 1 : 0;
        const Array result = words(pixels);
        const Array unsettled = words(pixels / params.length);
        recorder.clear(unsettled);
        run("search_near", {squares, result, unsettled}, pixels, seconds);
        run("settle_far", {squares, result, unsettled, words(pixels)},
            unsettled.size() * ceil_div(params.length, near_steps), seconds);
        squares = result;
    }
    return squares.reinterpret(DType::f32).reshape(pixel_shape(extent));
}

}  // namespace windrow::detail
