#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "filters/separable.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t results_per_thread = 8;
// Past this, the greatest of a window is found from those of whole stretches.
constexpr std::int64_t most_sliding_reach = results_per_thread;
// For each word on an H100.
constexpr double line_tap_seconds = 1e-12;

struct SeparableParams {
    std::uint32_t lines;
    std::uint32_t length;
    std::uint32_t inner;
    std::uint32_t reach;
};

bool slides(const Taps& taps) { return !taps.weights.empty() || taps.reach <= most_sliding_reach; }

double word_seconds(const Taps& taps) {
    return line_tap_seconds *
           static_cast<double>(2 * (slides(taps) ? taps.reach : most_sliding_reach));
}

bool works_on_samples(const CodedRaster& source) {
    return size_of(source.raster.dtype) == 4 && !source.has_gaps() &&
           source.coding != Coding::fixed;
}

Array filter_lines(gpu::Recorder& recorder, const CodedRaster& source, const Array& words,
                   const Taps& taps, const SeparableParams& params, bool along_rows) {
    const Device& device = recorder.device();
    const std::int64_t stretches = ceil_div(params.length, results_per_thread);
    const std::int64_t threads = words.size() / params.length * stretches;
    const auto run = [&](std::string_view entry_point, std::int64_t results, const Array& more) {
        Array result = Array::empty(device, DType::u32, {results});
        std::vector arrays{words, result};
        if (more) {
            arrays.push_back(more);
        }
        recorder.dispatch(
            gpu::builtin(device, "filters/separable.wgsl", entry_point,
                         coding_defines(source, {{"RUN", results_per_thread},
                                                 {"ON_SAMPLES", works_on_samples(source)},
                                                 {"ALONG_ROWS", along_rows}})),
            std::move(arrays), ceil_div(threads, word_threads), params,
            word_seconds(taps) * static_cast<double>(words.size()));
        return result;
    };
    if (slides(taps)) {
        return run("slide", words.size(),
                   taps.weights.empty() ? Array() : upload(device, taps.weights));
    }
    // This is the same problem on an eighth of the words, so all levels together cost a seventh.
    Array cores = run("condense", threads, {});
    const Taps coarse{.reach = (taps.reach - (results_per_thread - 1)) / results_per_thread};
    if (coarse.reach > 0) {
        cores = filter_lines(recorder, source, cores, coarse,
                             {params.lines, as_u32(stretches), params.inner, as_u32(coarse.reach)},
                             along_rows);
    }
    return run("add_fringes", words.size(), cores);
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
