// Dilation by a disc or a ball, as a union of chords along rows (Urbach and Wilkinson, 2008). Rows
// are dilated by 0, 1, 3, 7... pixels in turn, and two words of the right turn cover a chord.

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "filters/separable.hpp"
#include "gpu/durations.hpp"
#include "morphology/dilate.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t max_chords = 1 << 16;
constexpr std::int64_t words_per_task = 1 << 16;
// For each word, on an H100.
constexpr double offset_seconds = 1e-12;

struct Offset {
    std::int32_t x = 0;
    std::int32_t y = 0;
    std::int32_t z = 0;
    std::int32_t padding = 0;
};
using Offsets = std::span<const Offset>;

struct ChordParams {
    std::array<std::int32_t, 4> sides;
    std::uint32_t offsets;
    std::uint32_t accumulates;
    std::uint32_t padding0;
    std::uint32_t padding1;
};

/// The words that each turn gives to the result. An offset past the border is clamped to it, where
/// the chord is no shorter.
std::vector<std::vector<Offset>> chord_ends(std::string_view operation, double radius,
                                            const RasterFormat& format) {
    const auto [deep, high, wide] = reach_within(operation, radius, format);
    if (((2 * deep) + 1) * ((2 * high) + 1) > max_chords) {
        fail(ErrorCode::limit_exceeded, operation, ": a disc or ball spans at most ", max_chords,
             " rows, got a radius of ", radius);
    }
    std::vector<std::vector<Offset>> turns;
    for (std::int32_t z = -as_i32(deep); z <= deep; ++z) {
        for (std::int32_t y = -as_i32(high); y <= high; ++y) {
            const double room = std::pow(radius * radius_slack, 2) -
                                std::pow(z * format.spacing[0], 2) -
                                std::pow(y * format.spacing[1], 2);
            if (room < 0) {
                continue;
            }
            const auto half = static_cast<std::uint32_t>(
                std::min(std::sqrt(room) / format.spacing[2], static_cast<double>(wide)));
            const std::size_t turn = std::bit_width(half + 1) - 1;
            const std::int32_t x = as_i32(half + 1 - std::bit_floor(half + 1));
            turns.resize(std::max(turns.size(), turn + 1));
            turns[turn].push_back({x, y, z});
            if (x != 0) {
                turns[turn].push_back({-x, y, z});
            }
        }
    }
    return turns;
}

void take_greatest_gpu(gpu::Recorder& recorder, const Array& source, const Array& result,
                       Offsets offsets, ChordParams params) {
    const Kernel kernel = gpu::builtin(recorder.device(), "morphology/chords.wgsl", "take_greatest",
                                       {{"THREADS", word_threads}});
    const double each = offset_seconds * static_cast<double>(source.size());
    const auto most = static_cast<std::int64_t>(gpu::longest_dispatch_seconds / each);
    for (const Block& block : partition(std::ssize(offsets), most)) {
        params.offsets = as_u32(block.size());
        const Array table =
            upload(recorder.device(), std::as_bytes(offsets.subspan(block.begin, block.size())),
                   DType::i32, {block.size(), 4});
        recorder.dispatch(kernel, {source, result, table}, ceil_div(source.size(), word_threads),
                          params, each * params.offsets);
        params.accumulates = 1;
    }
}

void take_greatest_cpu(const Array& source, const Array& result, Offsets offsets,
                       const ChordParams& params) {
    const auto [width, height, depth, channels] = params.sides;
    const std::int64_t count = std::int64_t{width} * channels;
    const auto one_row = [&](std::int64_t row) {
        std::uint32_t* const greatest = host_data<std::uint32_t>(result) + (row * count);
        if (params.accumulates == 0) {
            std::fill_n(greatest, count, 0);
        }
        for (const Offset& offset : offsets) {
            const std::int64_t y =
                std::clamp<std::int64_t>((row % height) + offset.y, 0, height - 1);
            const std::int64_t z =
                std::clamp<std::int64_t>((row / height) + offset.z, 0, depth - 1);
            const auto* const words =
                host_data<const std::uint32_t>(source) + (((z * height) + y) * count);
            const std::int64_t shift = std::int64_t{std::min(std::abs(offset.x), width)} * channels;
            const bool rightwards = offset.x > 0;
            std::uint32_t* const inside = greatest + (rightwards ? 0 : shift);
            take_greater(inside, words + (rightwards ? shift : 0), count - shift, inside);
            std::uint32_t* const clamped = greatest + (rightwards ? count - shift : 0);
            const std::uint32_t* const edge = words + (rightwards ? count - channels : 0);
            for (std::int64_t i = 0; i < shift; ++i) {
                clamped[i] = std::max(clamped[i], edge[i % channels]);
            }
        }
    };
    cpu::parallel_for(source.device(), std::int64_t{depth} * height,
                      ceil_div(words_per_task, count), [&](std::int64_t begin, std::int64_t end) {
                          for (std::int64_t row = begin; row < end; ++row) {
                              one_row(row);
                          }
                      });
}

Raster filter_words_cpu(const CodedRaster& source, const WordFilter& filter) {
    const Device device = source.raster.device();
    const std::int64_t rows = source.raster.extent.rows();
    const std::int64_t count = source.words_per_row();
    const auto for_each_row = [&](const Array& words, const auto& action) {
        cpu::parallel_for(device, rows, ceil_div(words_per_task, count),
                          [&](std::int64_t begin, std::int64_t end) {
                              for (std::int64_t y = begin; y < end; ++y) {
                                  action(y, host_data<std::uint32_t>(words) + (y * count));
                              }
                          });
    };
    const Array words = Array::empty(device, DType::u32, {rows * count});
    for_each_row(words, [&](std::int64_t y, std::uint32_t* row) { widen_row(source, y, row); });
    Raster result = empty_like(source.raster);
    for_each_row(filter.apply(words, source.raster.extent),
                 [&](std::int64_t y, const std::uint32_t* row) {
                     narrow_row(source, y, row, host_view(result));
                 });
    return result;
}

}  // namespace

Raster dilate_by_ball(gpu::Recorder& recorder, const CodedRaster& source, double radius) {
    const Device& device = recorder.device();
    const Raster& raster = source.raster;
    const auto turns = chord_ends(recorder.operation(), radius, raster);
    const auto apply = [&](Array rows, const Extent& extent) {
        const auto take = [&](const Array& result, Offsets offsets, bool accumulates) {
            const ChordParams params{.sides = {as_i32(extent.width), as_i32(extent.height),
                                               as_i32(extent.depth), raster.channels.count},
                                     .accumulates = accumulates ? 1U : 0U};
            device.is_gpu() ? take_greatest_gpu(recorder, rows, result, offsets, params)
                            : take_greatest_cpu(rows, result, offsets, params);
        };
        Array result = Array::empty(device, DType::u32, rows.shape());
        bool is_started = false;
        for (std::size_t turn = 0; turn < turns.size(); ++turn) {
            if (turn > 0) {
                const std::int32_t step = 1 << (turn - 1);
                const Array wider = Array::empty(device, DType::u32, rows.shape());
                take(wider, {{{.x = -step}, {}, {.x = step}}}, false);
                rows = wider;
            }
            if (!turns[turn].empty()) {
                take(result, turns[turn], std::exchange(is_started, true));
            }
        }
        return result;
    };
    const WordFilter filter{
        .apply = apply,
        .reach = reach_within(recorder.operation(), radius, raster)[3 - raster.extent.axes]};
    return device.is_gpu() ? filter_words_gpu(recorder, source, filter)
                           : filter_words_cpu(source, filter);
}

}  // namespace windrow::detail
