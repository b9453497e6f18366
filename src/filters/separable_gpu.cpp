#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "filters/separable.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t results_per_thread = 8;
// Past this, van Herk's method is faster than looking at each word of a window.
constexpr std::int64_t most_sliding_reach = 16;
// For each word on an H100.
constexpr double tap_seconds = 1e-12;

struct SeparableParams {
    std::uint32_t lines;
    std::uint32_t length;
    std::uint32_t inner;
    std::uint32_t reach;
};

bool slides(const Taps& taps) { return !taps.weights.empty() || taps.reach <= most_sliding_reach; }

double word_seconds(const Taps& taps) {
    return tap_seconds * static_cast<double>(2 * (slides(taps) ? taps.reach : most_sliding_reach));
}

}  // namespace

Raster separable_gpu(gpu::Recorder& recorder, const CodedRaster& source, const AxisTaps& taps) {
    const Device& device = recorder.device();
    const bool on_samples = size_of(source.raster.dtype) == 4 && !source.has_gaps();
    const auto apply = [&](Array words, const Extent& extent) {
        const std::int64_t count = words.size();
        std::int64_t inner = source.words_per_pixel();
        for (int axis = 2; axis >= 0; inner *= sides_of(extent)[axis--]) {
            const Taps& along = taps[axis];
            if (along.reach == 0) {
                continue;
            }
            const std::int64_t length = sides_of(extent)[axis];
            const std::int64_t stretch = slides(along) ? results_per_thread : (2 * along.reach) + 1;
            const Kernel kernel =
                gpu::builtin(device, "filters/separable.wgsl", slides(along) ? "slide" : "van_herk",
                             coding_defines(source, {{"RUN", results_per_thread},
                                                     {"ON_SAMPLES", on_samples},
                                                     {"ALONG_ROWS", axis == 2 && slides(along)}}));
            std::vector arrays{words, Array::empty(device, DType::u32, {count})};
            if (!along.weights.empty()) {
                arrays.push_back(upload(device, along.weights));
            }
            words = arrays[1];
            recorder.dispatch(kernel, std::move(arrays),
                              ceil_div(count / length * ceil_div(length, stretch), word_threads),
                              SeparableParams{.lines = as_u32(count / length / inner),
                                              .length = as_u32(length),
                                              .inner = as_u32(inner),
                                              .reach = as_u32(along.reach)},
                              word_seconds(along) * static_cast<double>(count));
        }
        return words;
    };
    return filter_words_gpu(
        recorder, source,
        {.apply = apply,
         .reach = taps[3 - source.raster.extent.axes].reach,
         .word_seconds = word_seconds(*std::ranges::max_element(taps, {}, word_seconds)),
         .takes_samples = on_samples});
}

}  // namespace windrow::detail
