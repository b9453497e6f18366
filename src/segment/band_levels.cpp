#include "segment/band_levels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/extents.hpp"
#include "core/fail.hpp"
#include "gpu/blocks.hpp"
#include "primitives/band_ranges.hpp"
#include "primitives/keys.hpp"
#include "primitives/rows.hpp"
#include "segment/colors.hpp"

namespace windrow::detail::segment {
namespace {

constexpr double all_steps = 255.0 * float_level_steps;
/// Of a word that is read, on an H100.
constexpr double level_word_seconds = 3e-12;

BandScale scale_of_floats(const ValueRange& range) {
    constexpr double most = std::numeric_limits<float>::max();
    constexpr int greatest_exponent = 127 + 20;
    const auto low = static_cast<float>(std::clamp(range.low, -most, most));
    const auto high = static_cast<float>(std::clamp(range.high, -most, most));
    const std::int32_t lift =
        greatest_exponent -
        as_i32(std::bit_cast<std::uint32_t>(std::max(std::abs(low), std::abs(high))) >> 23);
    const auto lifted_value = [lift](float value) -> double {
        return std::bit_cast<float>(lifted(std::bit_cast<std::uint32_t>(value), lift));
    };
    const double span = lifted_value(high) - lifted_value(low);
    return {ordered_key(low), ordered_key(high),
            span > 0 ? static_cast<float>(all_steps / span) : 0, lift};
}

template <class T>
BandScale scale_of_integers(const ValueRange& range) {
    using Limits = std::numeric_limits<T>;
    // A narrower range than this is a threshold all the same.
    constexpr double least_span = 1.0 / 256;
    constexpr double most_offset = 1 << 30;
    const auto held = [](double value) {
        return static_cast<T>(std::clamp<double>(value, Limits::min(), Limits::max()));
    };
    const T low = held(std::floor(range.low));
    const T high = held(std::ceil(range.high));
    const double scale = all_steps / std::max(range.high - range.low, least_span);
    // A difference loses its low bits until a float holds it exactly.
    const int dropped = std::max(8 - std::countl_zero(ordered_key(high) - ordered_key(low)), 0);
    const double offset = std::clamp((low - range.low) * scale, -most_offset, most_offset);
    return {ordered_key(low), ordered_key(high), static_cast<float>(std::ldexp(scale, dropped)),
            static_cast<std::int32_t>(offset)};
}

BandScale scale_of(const ValueRange& range, DType dtype) {
    return with_value_type(dtype, [&]<class T>(T) {
        if constexpr (std::is_same_v<T, float>) {
            return scale_of_floats(range);
        } else {
            return scale_of_integers<T>(range);
        }
    });
}

BandMap empty_map(const gpu::Recorder& recorder, const Box& box, std::uint32_t bands, bool masked) {
    return {pixel_words(recorder, box.pixels() * ceil_div(bands, 4)), box, bands, masked};
}

void convert_gpu(gpu::Recorder& recorder, const Raster& raster,
                 const std::vector<BandScale>& scales, const BandMap& map) {
    const Kernel kernel =
        gpu::builtin(recorder.device(), "segment/band_levels.wgsl", "convert",
                     with_bands(map.words(), {{"TYPE", name_of(raster.dtype)},
                                              {"SAMPLE_BYTES", size_of(raster.dtype)},
                                              {"CHANNELS", 1},
                                              {"MASKED", map.masked},
                                              {"LEVEL_STEPS", float_level_steps},
                                              {"FLOAT_ROUNDING", float_rounding},
                                              {"LEAST_EXPONENT", least_exponent}}));
    const Array table = upload(recorder.device(), std::as_bytes(std::span(scales)), DType::u32,
                               {std::ssize(scales), 4});
    const Extent& extent = raster.extent;
    const std::int64_t row_words = extent.width * map.words();
    const gpu::Demand demand{.item_bytes = std::max(raster.row_bytes(), 4 * row_words)};
    for (const Block& block : gpu::blocks(recorder, extent.rows(), demand)) {
        std::vector<Array> arrays{block.of(in_rows(raster.samples, extent)), table,
                                  block.of(in_rows(map.levels, extent))};
        if (raster.mask) {
            arrays.push_back(block.of(in_rows(raster.mask, extent)));
        }
        dispatch_stretch(recorder, kernel, arrays, BandMapParams{.bands = map.bands},
                         all_threads(block.size() * row_words, 4 * level_word_seconds));
    }
}

Kernel pass_kernel(const gpu::Recorder& recorder, std::string_view entry_point,
                   const BandMap& map) {
    return gpu::builtin(recorder.device(), "segment/band_passes.wgsl", entry_point,
                        with_bands(map.words(), {{"FLAT_SHIFT", band_flat_shift}}));
}

/// Of a thread that reads so many pixels.
double seconds_of(const BandMap& map, std::int64_t pixels) {
    return level_word_seconds * static_cast<double>(pixels * map.words());
}

Box shrunk(Box box, const PerAxis& halved) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
        box.sides[axis] = ceil_div(box.sides[axis], 1 + halved[axis]);
        box.spacing[axis] *= 1 + halved[axis];
    }
    return box;
}

/// With a thread for each pixel of `coarse`, which is bound after the arrays of `fine`'s size.
void dispatch_across_sizes(gpu::Recorder& recorder, std::string_view entry_point,
                           const BandMap& fine, const PerAxis& halved,
                           const std::vector<Array>& fine_arrays, const Array& coarse) {
    const Extent small = BandMap{.box = shrunk(fine.box, halved)}.extent();
    const std::int64_t height = fine.box.sides[1];
    const auto first_row = [&](std::int64_t line) {
        return (((line / small.height) << halved[2]) * height) +
               ((line % small.height) << halved[1]);
    };
    const Sweep sweep{small.rows(), small.width, seconds_of(fine, 8),
                      Reach{.after = (halved[2] * height) + halved[1]}, first_row};
    for (const Stretch& stretch : fine.stretches(recorder, sweep)) {
        std::vector<Array> arrays = fine_arrays;
        for (Array& array : arrays) {
            array = stretch.of(array);
        }
        arrays.push_back(stretch.lines.of(in_rows(coarse, small)));
        dispatch_stretch(recorder, pass_kernel(recorder, entry_point, fine), arrays,
                         BandMapParams{.size = fine.size(),
                                       .halved = halved,
                                       .masked = fine.masked ? 1U : 0U,
                                       .first_coarse = as_u32(stretch.threads.begin)},
                         stretch);
    }
}

}  // namespace

BandMap convert(gpu::Recorder& recorder, const Raster& raster, std::vector<ValueRange> given) {
    BandMap map =
        empty_map(recorder, box_of(raster), raster.channels.count, static_cast<bool>(raster.mask));
    if (given.empty()) {
        given = finite_ranges(recorder, raster);
    } else if (raster.dtype == DType::f32) {
        finite_ranges(recorder, raster);
    }
    std::vector<BandScale> scales(given.size());
    std::ranges::transform(given, scales.begin(),
                           [&](const ValueRange& range) { return scale_of(range, raster.dtype); });
    if (on_gpu(recorder)) {
        convert_gpu(recorder, raster, scales, map);
    } else {
        convert_cpu(raster, scales, map);
    }
    return map;
}

BandMap shrink(gpu::Recorder& recorder, const BandMap& fine, const PerAxis& halved) {
    BandMap coarse = empty_map(recorder, shrunk(fine.box, halved), fine.bands, fine.masked);
    if (on_gpu(recorder)) {
        dispatch_across_sizes(recorder, "shrink", fine, halved, {fine.levels}, coarse.levels);
    } else {
        shrink_cpu(fine, halved, coarse);
    }
    return coarse;
}

BandMap sharpen(gpu::Recorder& recorder, const BandMap& map) {
    BandMap sharp = empty_map(recorder, map.box, map.bands, map.masked);
    if (on_gpu(recorder)) {
        const Extent extent = map.extent();
        const std::int64_t reach = 2 * diagonal_rows(extent);
        for (const Stretch& stretch : map.stretches(
                 recorder, {extent.rows(), extent.width, seconds_of(map, 15), {reach, reach}})) {
            dispatch_stretch(recorder, pass_kernel(recorder, "sharpen", map),
                             {stretch.of(map.levels), stretch.of(sharp.levels)},
                             BandMapParams{.size = map.size()}, stretch);
        }
    } else {
        sharpen_cpu(map, sharp);
    }
    return sharp;
}

Array enlarge(gpu::Recorder& recorder, const Array& labels, const BandMap& fine,
              const PerAxis& halved) {
    Array finer = pixel_words(recorder, fine.pixels());
    if (on_gpu(recorder)) {
        dispatch_across_sizes(recorder, "enlarge", fine, halved, {fine.levels, finer}, labels);
    } else {
        enlarge_cpu(labels, fine, halved, finer);
    }
    return finer;
}

std::vector<std::uint32_t> visible_bits(gpu::Recorder& recorder, const BandMap& map) {
    const std::int64_t rows = map.extent().rows();
    const std::int64_t across = ceil_div(map.box.sides[0], 32);
    const Array bits = new_words(recorder, rows * across);
    if (on_gpu(recorder)) {
        for (const Stretch& stretch :
             map.stretches(recorder, {rows, across, seconds_of(map, 32)})) {
            dispatch_stretch(recorder, pass_kernel(recorder, "visible_bits", map),
                             {stretch.of(map.levels), bits}, BandMapParams{.size = map.size()},
                             stretch);
        }
    } else {
        visible_bits_cpu(map, bits);
    }
    return bits.read<std::uint32_t>();
}

}  // namespace windrow::detail::segment
