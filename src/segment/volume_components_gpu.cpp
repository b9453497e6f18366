#include <windrow/primitives.hpp>

#include "core/extents.hpp"
#include "segment/recording.hpp"
#include "segment/sweeps.hpp"
#include "segment/volume_components.hpp"

namespace windrow::detail::segment {
namespace {

// Of a thread, on an H100. That of uniting is for noise.
constexpr double word_seconds = 5e-11;
constexpr double union_seconds = 1e-9;
constexpr double paint_seconds = 1e-11;

struct VolumeComponentParams {
    std::array<std::uint32_t, 4> size;
    std::array<std::uint32_t, 2> threads;
    std::array<std::uint32_t, 2> bound;
    std::uint32_t most_steps;
    std::uint32_t padding;
    std::array<std::uint32_t, 2> more_padding;
};

}  // namespace

Components volume_components_gpu(gpu::Recorder& recorder, const Array& values, const Extent& extent,
                                 int most_steps) {
    const Device& device = recorder.device();
    const std::int64_t across = ceil_div(extent.width, voxels_per_word);
    const std::int64_t words = extent.rows() * across;
    const VolumeComponentParams params{
        .size = {as_u32(extent.width), as_u32(extent.height), as_u32(extent.depth)},
        .most_steps = as_u32(most_steps)};
    const std::int64_t value_bytes = size_of(values.dtype());
    const gpu::Defines defines{{"SAMPLE_BYTES", value_bytes},
                               {"CHANNELS", 1},
                               {"GROUP_THREADS", group_threads},
                               {"NUMBERED_ROOT", numbered_root},
                               {"PAINTED", paint_pixels}};
    const auto run = [&](std::string_view entry_point, const std::vector<Array>& arrays,
                         const Stretch& stretch) {
        dispatch_stretch(
            recorder, gpu::builtin(device, "segment/volume_components.wgsl", entry_point, defines),
            arrays, params, stretch);
    };
    const Stretch each_word = all_threads(words, word_seconds);

    const Array bits = new_words(recorder, 2 * words);
    const Array counts = new_words(recorder, words);
    for (const Stretch& stretch :
         stretches(recorder, extent, value_bytes, {extent.rows(), across, word_seconds})) {
        run("mark_runs", {stretch.of(values), bits, counts}, stretch);
    }
    const Scan runs = scan(counts);
    const Array& first_runs = runs.sums;
    // Room for a run in each voxel saves the wait for their number.
    const bool has_room = 4 * extent.pixels() <= gpu::limits(device).max_binding_bytes;
    const Array parents = new_words(
        recorder, has_room ? extent.pixels() : std::max(runs.total.read<std::uint32_t>()[0], 1U));
    run("sow", {bits, first_runs, parents}, each_word);
    for (const Stretch& stretch :
         stretches(recorder, extent, value_bytes,
                   {extent.rows(), across, union_seconds, {diagonal_rows(extent), 0}})) {
        run("unite_runs", {stretch.of(values), bits, first_runs, parents}, stretch);
    }
    run("count_roots", {bits, first_runs, parents, counts}, each_word);
    const Scan roots = scan(counts);
    run("number_roots", {bits, first_runs, parents, roots.sums}, each_word);
    const Array labels = Array::empty(device, DType::u32, pixel_shape(extent));
    for (Stretch stretch : stretches(recorder, extent, 4, {extent.rows(), 1, paint_seconds})) {
        const std::int64_t voxels = stretch.rows.size() * extent.width;
        stretch.threads = {0, round_up(ceil_div(voxels, paint_pixels), group_threads)};
        run("paint", {bits, first_runs, parents, stretch.of(labels)}, stretch);
    }
    return {labels, roots.total};
}

}  // namespace windrow::detail::segment
