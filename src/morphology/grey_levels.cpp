#include "morphology/grey_levels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "filters/words.hpp"
#include "gpu/blocks.hpp"
#include "primitives/keys.hpp"

namespace windrow::detail {
namespace {

struct GreyParams {
    std::uint32_t pixels;
    std::uint32_t step;
    std::uint32_t first_channel;
    std::uint32_t channels;
    std::uint32_t low_key;
    std::uint32_t high_key;
    float levels_per_unit;
    std::uint32_t flip;
};

void grey_levels_gpu(gpu::Recorder& recorder, const Raster& source, const LevelScale& scale,
                     const GreyOptions& options, const Array& levels) {
    const auto key_of = [&](double sample) {
        return with_value_type(source.dtype,
                               [&]<class T>(T) { return ordered_key(static_cast<T>(sample)); });
    };
    const Kernel kernel = gpu::builtin(recorder.device(), "morphology/grey_levels.wgsl", "to_grey",
                                       {{"TYPE", name_of(source.dtype)},
                                        {"SAMPLE_BYTES", size_of(source.dtype)},
                                        {"CHANNELS", 1},
                                        {"THREADS", word_threads}});
    const std::int64_t pixels = source.extent.pixels();
    const gpu::Demand demand{.item_bytes = std::max<std::int64_t>(source.pixel_bytes(), 2),
                             .multiple = word_threads};
    for (const Block& block : gpu::blocks(recorder, pixels, demand)) {
        recorder.dispatch(kernel,
                          {block.of(source.samples.reshape({pixels, source.channels.count})),
                           block.of(levels.reshape({pixels}))},
                          ceil_div(block.size(), 2 * word_threads),
                          GreyParams{.pixels = as_u32(block.size()),
                                     .step = as_u32(source.channels.count),
                                     .first_channel = as_u32(options.first_channel),
                                     .channels = as_u32(options.channels),
                                     .low_key = key_of(scale.low),
                                     .high_key = key_of(scale.high),
                                     .levels_per_unit = scale.levels_per_unit,
                                     .flip = as_u32(options.inverted ? top_level : 0)});
    }
}

}  // namespace

LevelScale::LevelScale(DType dtype, const ValueRange& range) {
    with_value_type(dtype, [&]<class T>(T) {
        // Floats stop halfway, so that the difference of any two is finite.
        constexpr double share = std::is_integral_v<T> ? 1 : 0.5;
        const auto held = [](double sample) -> double {
            return static_cast<T>(std::clamp(sample, share * std::numeric_limits<T>::lowest(),
                                             share * std::numeric_limits<T>::max()));
        };
        low = held(std::is_integral_v<T> ? std::floor(range.low) : range.low);
        high = held(std::is_integral_v<T> ? std::ceil(range.high) : range.high);
    });
    // Levels are rounded down. The half keeps `high` at the top, however its product is rounded.
    const double gain = high > low ? (top_level + 0.5) / (high - low) : 0;
    levels_per_unit = static_cast<float>(std::min<double>(gain, std::numeric_limits<float>::max()));
}

Array grey_levels(gpu::Recorder& recorder, const Raster& source, const LevelScale& scale,
                  const GreyOptions& options) {
    Array levels = Array::empty(source.device(), DType::u16, pixel_shape(source.extent));
    if (source.device().is_gpu()) {
        grey_levels_gpu(recorder, source, scale, options, levels);
    } else {
        grey_levels_cpu(source, scale, options, levels);
    }
    return levels;
}

}  // namespace windrow::detail
