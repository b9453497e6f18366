#include <functional>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "core/images.hpp"
#include "filters/levels.hpp"
#include "gpu/blocks.hpp"
#include "primitives/keys.hpp"
#include "primitives/rows.hpp"

namespace windrow::detail {
namespace {

constexpr int level_count = 256;
constexpr std::int64_t group_threads = 256;
constexpr std::int64_t levels_in_a_word = 4;

struct LevelsParams {
    std::array<std::uint32_t, 4> picks;
    std::uint32_t pixels;
    std::uint32_t padding0;
    std::uint32_t padding1;
    std::uint32_t padding2;
};

/// Appends, for each level, the key of the least sample that `reaches(sample, level)`, or the
/// greatest of all keys if none does. Returns the last level that is reached.
template <class T, class Reaches>
std::uint32_t append_bounds(std::vector<std::uint32_t>& bounds, const Reaches& reaches) {
    using Limits = std::numeric_limits<T>;
    constexpr T greatest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    constexpr std::int64_t past_all = std::int64_t{ordered_key(greatest)} + 1;
    std::int64_t first = ordered_key<T>(Limits::has_infinity ? -greatest : Limits::min());
    std::uint32_t reached = 0;
    for (int level = 0; level < level_count; ++level) {
        for (std::int64_t end = past_all; first < end;) {
            const std::int64_t middle = first + ((end - first) / 2);
            if (reaches(value_of_key<T>(as_u32(middle)), level)) {
                end = middle;
            } else {
                first = middle + 1;
            }
        }
        reached = first < past_all ? level : reached;
        bounds.push_back(first < past_all ? as_u32(first) : ~0U);
    }
    return reached;
}

/// A table for each of the source's channels.
template <class T>
std::vector<std::uint32_t> level_starts(const LevelsJob& job) {
    std::vector<std::uint32_t> bounds;
    const auto append = [&](const auto& level_of) {
        const std::uint32_t reached = append_bounds<T>(
            bounds, [&](T sample, int level) { return level_of(sample) >= level; });
        bounds[bounds.size() - level_count] = reached;
    };
    for (const ValueRange* before = nullptr; const ValueRange& range : job.ranges) {
        if (before != nullptr && before->low == range.low && before->high == range.high) {
            bounds.resize(bounds.size() + level_count);
            std::copy_n(bounds.end() - (std::ptrdiff_t{2} * level_count), level_count,
                        bounds.end() - level_count);
        } else {
            append(Stretch<T>(range));
        }
        before = &range;
    }
    if (job.source.channels.has_alpha()) {
        append(alpha_level<T>);
    }
    return bounds;
}

/// Runs the shader on blocks of rows, for each of which `output` gives the array to write and the
/// number of threads.
void run(gpu::Recorder& recorder, const Raster& source, const Array& mask, gpu::Defines defines,
         const std::vector<std::uint32_t>& tables, LevelsParams params,
         const std::function<std::pair<Array, std::int64_t>(const Block&)>& output) {
    defines.insert(defines.end(), {{"TYPE", name_of(source.dtype)},
                                   {"GROUP_THREADS", group_threads},
                                   {"LEVELS", level_count},
                                   {"MASKED", static_cast<bool>(mask)}});
    const Kernel kernel = gpu::builtin(source.device(), "filters/levels.wgsl", "main",
                                       gpu::with_samples(source, std::move(defines)));
    const Array bounds = upload(recorder.device(), tables);
    const Extent& extent = source.extent;
    const gpu::Demand each_row{.item_bytes = std::max(source.row_bytes(), 4 * extent.width)};
    for (const Block& block : gpu::blocks(recorder, extent.rows(), each_row)) {
        const auto [written, threads] = output(block);
        std::vector<Array> arrays{block.of(in_rows(source.samples, extent)), bounds, written};
        if (mask) {
            arrays.push_back(block.of(in_rows(mask, extent)));
        }
        params.pixels = as_u32(block.size() * extent.width);
        recorder.dispatch(kernel, std::move(arrays), ceil_div(threads, group_threads), params);
    }
}

}  // namespace

void quantise_gpu(gpu::Recorder& recorder, const LevelsJob& job) {
    LevelsParams params{};
    std::ranges::copy(job.picks, params.picks.begin());
    run(recorder, job.source, job.picks.empty() ? Array() : job.source.mask,
        {{"QUANTISES", 1}, {"PICKS", std::ssize(job.picks)}},
        with_value_type(job.source.dtype, [&]<class T>(T) { return level_starts<T>(job); }), params,
        [&](const Block& block) {
            const Array levels = block.of(in_rows(job.levels.samples, job.levels.extent));
            return std::pair(levels, ceil_div(levels.size(), levels_in_a_word));
        });
}

bool fits_8_bits_gpu(gpu::Recorder& recorder, const Raster& source) {
    std::vector<std::uint32_t> bounds;
    with_sample_type(source.dtype, [&]<class T>(T) {
        append_bounds<T>(bounds,
                         [](T sample, int level) { return unrounded_level(sample) >= level; });
        append_bounds<T>(bounds,
                         [](T sample, int level) { return unrounded_level(sample) > level; });
    });
    const Array misfits = Array::zeros(recorder.device(), DType::u32, {1});
    run(recorder, source, source.mask, {{"QUANTISES", 0}}, bounds, {},
        [&](const Block& block) { return std::pair(misfits, block.size() * source.extent.width); });
    return misfits.read<std::uint32_t>()[0] == 0;
}

}  // namespace windrow::detail
