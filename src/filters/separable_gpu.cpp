#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "filters/separable.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t results_per_thread = 8;
// Past this, van Herk's method is faster than looking at each word of a window.
constexpr std::int64_t most_sliding_reach = 16;
constexpr std::int64_t loads_in_flight = 8;
constexpr std::int64_t transposed_side = 32;
// For each word on an H100.
constexpr double tap_seconds = 1e-12;

struct SeparableParams {
    std::uint32_t lines;
    std::uint32_t length;
    std::uint32_t inner;
    std::uint32_t reach;
};

struct TransposeParams {
    std::uint32_t rows;
    std::uint32_t columns;
    std::uint32_t inner;
    std::uint32_t padding;
};

bool slides(const Taps& taps) { return !taps.weights.empty() || taps.reach <= most_sliding_reach; }

double word_seconds(const Taps& taps) {
    return tap_seconds * static_cast<double>(2 * (slides(taps) ? taps.reach : most_sliding_reach));
}

Array transposed(gpu::Recorder& recorder, const Array& words, const TransposeParams& params) {
    Array result = Array::empty(recorder.device(), DType::u32, {words.size()});
    recorder.dispatch(gpu::builtin(recorder.device(), "filters/transpose.wgsl", "transpose_tiles",
                                   {{"SIDE", transposed_side}, {"THREADS", word_threads}}),
                      {words, result},
                      ceil_div(params.rows, transposed_side) *
                          ceil_div(params.columns, transposed_side) * params.inner,
                      params);
    return result;
}

bool works_on_samples(const CodedRaster& source) {
    return size_of(source.raster.dtype) == 4 && !source.has_gaps();
}

Array filter_lines(gpu::Recorder& recorder, const CodedRaster& source, const Array& words,
                   const Taps& taps, const SeparableParams& params, bool along_rows) {
    const Device& device = recorder.device();
    if (along_rows && !slides(taps)) {
        // Threads that each walk far along a row would read and write far from each other.
        const auto [lines, length, inner, reach] = params;
        const Array columns = transposed(recorder, words, {lines, length, inner});
        return transposed(
            recorder,
            filter_lines(recorder, source, columns, taps, {1, length, lines * inner, reach}, false),
            {length, lines, inner});
    }
    const Kernel kernel =
        gpu::builtin(device, "filters/separable.wgsl", slides(taps) ? "slide" : "van_herk",
                     coding_defines(source, {{"RUN", results_per_thread},
                                             {"AHEAD", loads_in_flight},
                                             {"ON_SAMPLES", works_on_samples(source)},
                                             {"ALONG_ROWS", along_rows}}));
    Array result = Array::empty(device, DType::u32, {words.size()});
    std::vector arrays{words, result};
    if (!taps.weights.empty()) {
        arrays.push_back(upload(device, taps.weights));
    }
    const std::int64_t stretch = slides(taps) ? results_per_thread : (2 * taps.reach) + 1;
    const std::int64_t threads = words.size() / params.length * ceil_div(params.length, stretch);
    recorder.dispatch(kernel, std::move(arrays), ceil_div(threads, word_threads), params,
                      word_seconds(taps) * static_cast<double>(words.size()));
    return result;
}

}  // namespace

Raster separable_gpu(gpu::Recorder& recorder, const CodedRaster& source, const AxisTaps& taps) {
    const auto apply = [&](Array words, const Extent& extent) {
        std::int64_t inner = source.words_per_pixel();
        for (int axis = 2; axis >= 0; --axis) {
            const std::int64_t length = sides_of(extent)[axis];
            const SeparableParams params{.lines = as_u32(words.size() / length / inner),
                                         .length = as_u32(length),
                                         .inner = as_u32(inner),
                                         .reach = as_u32(taps[axis].reach)};
            if (params.reach != 0) {
                words = filter_lines(recorder, source, words, taps[axis], params, axis == 2);
            }
            inner *= length;
        }
        return words;
    };
    return filter_words_gpu(
        recorder, source,
        {.apply = apply,
         .reach = taps[3 - source.raster.extent.axes].reach,
         .word_seconds = word_seconds(*std::ranges::max_element(taps, {}, word_seconds)),
         .takes_samples = works_on_samples(source)});
}

}  // namespace windrow::detail
