#include "segment/colors.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "gpu/blocks.hpp"

namespace windrow::detail::segment {
namespace {

struct ColorParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t frames;
    std::uint32_t lab;
};

/// Below this a GPU may flush the difference of two floats to zero.
constexpr double least_float_span = 1e-25;

std::uint32_t key_of(double value) {
    constexpr double most = std::numeric_limits<float>::max();
    return float_key(
        std::bit_cast<std::uint32_t>(static_cast<float>(std::clamp(value, -most, most))));
}

Range range_of(const ValueRange& values, DType dtype) {
    if (dtype != DType::f32) {
        const auto low =
            static_cast<std::uint32_t>(std::lround(std::clamp(values.low, 0., 65534.)));
        const auto high =
            static_cast<std::uint32_t>(std::lround(std::clamp(values.high, 0., 65535.)));
        return {.inverted_low = ~low, .high = std::max(high, low + 1)};
    }
    Range range{.inverted_low = ~key_of(values.low), .high = key_of(values.high)};
    const double span = double{float_of_key(range.high)} - float_of_key(~range.inverted_low);
    range.scale =
        static_cast<float>(2 * 255 * float_level_steps / std::max(span, least_float_span));
    return range;
}

gpu::Defines sample_defines(const Source& source) {
    const auto row_of = [](int axis) {
        return concat(xyz_matrix[axis][0], ", ", xyz_matrix[axis][1], ", ", xyz_matrix[axis][2]);
    };
    static const gpu::Defines constants = with_layout({{"GROUP_THREADS", group_threads},
                                                       {"SURVEY_PIXELS", survey_pixels},
                                                       {"CONVERT_PIXELS", convert_pixels},
                                                       {"LEVEL_STEPS", float_level_steps},
                                                       {"FLOAT_ROUNDING", float_rounding},
                                                       {"TO_X", row_of(0)},
                                                       {"TO_Y", row_of(1)},
                                                       {"TO_Z", row_of(2)},
                                                       {"A_OFFSET", a_offset},
                                                       {"B_OFFSET", b_offset}});
    gpu::Defines defines =
        gpu::with_samples({.channels = channels_of(source.view), .dtype = source.view.dtype},
                          {{"MASK_BYTES", source.mask ? size_of(source.mask.dtype()) : 0}});
    defines.insert(defines.end(), constants.begin(), constants.end());
    return defines;
}

/// Binds the samples, the mask, `tables` and then the `colors` if there are any.
void dispatch_on_samples(gpu::Recorder& recorder, const Source& source,
                         std::string_view entry_point, const std::vector<Array>& tables,
                         const Array& colors, std::int64_t group_pixels, bool lab) {
    const ImageView& view = source.view;
    const std::int64_t rows = view.height * source.frames;
    const std::int64_t pixel_bytes = std::max<std::int64_t>(4, view.channels * size_of(view.dtype));
    // The frames of a batch go together only if they fit one block.
    const gpu::Demand demand{.item_bytes = view.width * pixel_bytes,
                             .multiple = source.frames > 1 ? rows : 1};
    for (const Block& block : gpu::blocks(recorder, rows, demand)) {
        const auto part_of = [&](const Array& array) {
            const std::int64_t row_bytes = capacity_bytes(array) / rows;
            return byte_range(array, block.begin * row_bytes, block.size() * row_bytes);
        };
        std::vector<Array> arrays{part_of(source.samples)};
        if (source.mask) {
            arrays.push_back(part_of(source.mask));
        }
        arrays.insert(arrays.end(), tables.begin(), tables.end());
        if (colors) {
            arrays.push_back(part_of(colors));
        }
        const std::int64_t height = block.size() / source.frames;
        dispatch_shader(
            recorder, "segment/colors.wgsl", entry_point, std::move(arrays),
            ceil_div(view.width * height, group_pixels) * source.frames,
            ColorParams{as_u32(view.width), as_u32(height), source.frames, lab ? 1U : 0U},
            sample_defines(source));
    }
}

Array survey(gpu::Recorder& recorder, const Source& source) {
    Array ranges = zero_words(recorder, std::int64_t{4} * source.frames);
    if (on_gpu(recorder)) {
        dispatch_on_samples(recorder, source, "survey", {ranges}, {}, group_threads * survey_pixels,
                            false);
    } else {
        *host_data<Range>(ranges) = survey_cpu(recorder.device(), source);
    }
    return ranges;
}

Array upload_ranges(const Device& device, const std::vector<Range>& ranges) {
    return upload(device, std::as_bytes(std::span(ranges)), DType::u32, {4 * std::ssize(ranges)});
}

void dispatch_on_colors(gpu::Recorder& recorder, std::string_view entry_point,
                        const PixelMap& colors, std::vector<Array> arrays, std::int64_t threads) {
    static const gpu::Defines defines = with_layout({{"GROUP_THREADS", group_threads},
                                                     {"SHRINK_COLUMNS", shrink_columns},
                                                     {"FLAT_DISTANCE", flat_distance},
                                                     {"FLAT_SHIFT", flat_shift},
                                                     {"STILL_MEAN_DISTANCE", still_mean_distance},
                                                     {"STILL_MEAN_SQUARE", still_mean_square},
                                                     {"STILL_PATCH_SIDE", still_patch_side}});
    dispatch_shader(recorder, "segment/color_passes.wgsl", entry_point, std::move(arrays),
                    ceil_div(threads, group_threads),
                    ColorParams{colors.width, colors.height, colors.frames}, defines);
}

/// A bit for each of up to 32 colours. A compiler vectorises the test that most words pass.
std::uint32_t visible_word(const std::uint32_t* colors, std::int64_t count) {
    if (count == 32 && std::accumulate(colors, colors + 32, 0U, std::bit_or()) >> 31 == 0) {
        return ~0U;
    }
    std::uint32_t word = 0;
    for (std::int64_t i = count; i-- > 0;) {
        word = (word << 1) | (~colors[i] >> 31);
    }
    return word;
}

}  // namespace

Source source_of(const Raster& picture, const Array& mask) {
    if (!picture.device().is_gpu()) {
        return {.view = host_view(picture), .mask = mask};
    }
    const Extent& extent = picture.extent;
    return {.view = {{nullptr, extent.width, extent.height, picture.channels.count, picture.dtype},
                     picture.channels.meaning},
            .samples = dense_samples(picture),
            .mask = mask};
}

ValueRange values_of(const Range& range, DType dtype) {
    const std::uint32_t low = ~range.inverted_low;
    if (low >= range.high) {
        return {0, white_of(dtype)};
    }
    if (dtype != DType::f32) {
        return {static_cast<double>(low), static_cast<double>(range.high)};
    }
    const ValueRange values{float_of_key(low), float_of_key(range.high)};
    return values.low < values.high ? values : ValueRange{0, 1};
}

Array find_ranges(gpu::Recorder& recorder, const Source& source,
                  const std::optional<ValueRange>& stated, const Array& kept) {
    const DType dtype = source.view.dtype;
    std::vector<Range> ranges(source.frames);
    if (dtype == DType::f32) {
        const Array found = survey(recorder, source);
        found.read_bytes(std::as_writable_bytes(std::span(ranges)));
        for (Range& range : ranges) {
            require(range.not_finite == 0, recorder.operation(),
                    ": samples must be finite outside the mask, got NaN or infinity");
            range = range_of(values_of(range, dtype), dtype);
        }
    } else if (!stated && !kept) {
        return survey(recorder, source);
    }
    if (stated) {
        std::ranges::fill(ranges, range_of(*stated, dtype));
    } else if (kept) {
        return kept.to(recorder.device());
    }
    return upload_ranges(recorder.device(), ranges);
}

LabTables::LabTables(int chroma_steps) {
    for (int level = 0; level < 256; ++level) {
        const double v = level / 255.;
        linear[level] =
            std::lround(4095 * (v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4)));
    }
    for (int i = 0; i < 4096; ++i) {
        const double t = i / 4095.;
        const double f = t > 216. / 24389 ? std::cbrt(t) : ((24389. / 27 * t) + 16) / 116;
        curve[i] = std::lround((232 * f) - 32) |
                   (std::lround(500 * chroma_steps * f) << second_shift) |
                   (std::lround(200 * chroma_steps * f) << third_shift);
        const std::uint32_t a = curve[i] & (0xfffU << second_shift);
        const std::uint32_t b = curve[i] & (chroma_bits << third_shift);
        terms[0][i] = a;
        terms[1][i] = (curve[i] & first_bits) - a + b + pack_color({0, a_offset, b_offset});
        terms[2][i] = -b;
    }
}

PixelMap convert(gpu::Recorder& recorder, const Source& source, const Array& ranges,
                 const LabTables* lab) {
    PixelMap colors =
        PixelMap::empty(recorder.device(), source.view.width, source.view.height, source.frames);
    if (on_gpu(recorder)) {
        const Shape shape{offsetof(LabTables, terms) / 4};
        const Array tables =
            lab != nullptr
                ? upload(recorder.device(), std::as_bytes(std::span(lab, 1)).first(4 * shape[0]),
                         DType::u32, shape)
                : new_words(recorder, shape[0]);
        dispatch_on_samples(recorder, source, "convert", {ranges, tables}, colors.words,
                            group_threads * convert_pixels, lab != nullptr);
    } else {
        convert_cpu(source, *host_data<Range>(ranges), lab, colors);
    }
    return colors;
}

std::vector<PixelMap> shrink(gpu::Recorder& recorder, const PixelMap& colors,
                             std::size_t halvings) {
    std::vector<PixelMap> maps{colors};
    const auto add_map = [&] {
        maps.push_back(PixelMap::empty(recorder.device(), halved_side(colors.width, maps.size()),
                                       halved_side(colors.height, maps.size()), colors.frames));
        return maps.back().words;
    };
    while (maps.size() <= halvings) {
        // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the vector grows.
        const PixelMap fine = maps.back();
        if (on_gpu(recorder)) {
            // Maps that nobody asked for are too small to matter.
            const std::int64_t tiles = ceil_div(fine.width, 4 * shrink_columns) *
                                       ceil_div(fine.height, 4 * group_threads / shrink_columns);
            dispatch_on_colors(recorder, "shrink_thrice", fine,
                               {fine.words, add_map(), add_map(), add_map()},
                               tiles * fine.frames * group_threads);
        } else {
            add_map();
            shrink_cpu(fine, maps.back());
        }
    }
    maps.resize(halvings + 1);
    return maps;
}

PixelMap sharpen(gpu::Recorder& recorder, const PixelMap& colors) {
    PixelMap sharp = colors.empty_like();
    if (on_gpu(recorder)) {
        dispatch_on_colors(recorder, "sharpen", colors, {colors.words, sharp.words},
                           capacity_elements(sharp.words));
    } else {
        sharpen_cpu(colors, sharp);
    }
    return sharp;
}

void hold_still(gpu::Recorder& recorder, const PixelMap& earlier, const PixelMap& colors) {
    if (on_gpu(recorder)) {
        const std::int64_t patches =
            ceil_div(colors.width, still_patch_side) * ceil_div(colors.height, still_patch_side);
        dispatch_on_colors(recorder, "hold_still", colors, {earlier.words, colors.words}, patches);
    } else {
        hold_still_cpu(earlier, colors);
    }
}

std::vector<std::uint32_t> visible_bits(gpu::Recorder& recorder, const PixelMap& colors) {
    const std::int64_t across = ceil_div(colors.width, 32);
    if (on_gpu(recorder)) {
        const Array bits = new_words(recorder, across * colors.height);
        dispatch_on_colors(recorder, "visible_bits", colors, {colors.words, bits},
                           across * colors.height);
        return bits.read<std::uint32_t>();
    }
    std::vector<std::uint32_t> bits(across * colors.height);
    cpu::parallel_for(
        recorder.device(), colors.height, 64, [&](std::int64_t top, std::int64_t end) {
            for (std::int64_t y = top; y < end; ++y) {
                const auto* const row = host_data<std::uint32_t>(colors.words) + (y * colors.width);
                for (std::int64_t x = 0; x < colors.width; x += 32) {
                    bits[(y * across) + (x / 32)] =
                        visible_word(row + x, std::min<std::int64_t>(32, colors.width - x));
                }
            }
        });
    return bits;
}

}  // namespace windrow::detail::segment
