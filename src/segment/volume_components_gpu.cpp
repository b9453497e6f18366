#include <windrow/primitives.hpp>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "segment/volume_components.hpp"

namespace windrow::detail::segment {
namespace {

constexpr std::int64_t threads = 256;
constexpr std::int64_t voxels_painted_by_a_thread = 4;
// For each voxel of noise, on an H100.
constexpr double union_seconds = 3e-11;

struct VolumeComponentParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t depth;
    std::uint32_t most_steps;
};

}  // namespace

Components volume_components_gpu(gpu::Recorder& recorder, const Array& values, const Extent& extent,
                                 int most_steps) {
    const Device& device = recorder.device();
    const std::int64_t words = extent.rows() * ceil_div(extent.width, voxels_per_word);
    recorder.require_fits_binding(4 * std::max(extent.pixels(), 2 * words));
    const VolumeComponentParams params{as_u32(extent.width), as_u32(extent.height),
                                       as_u32(extent.depth), as_u32(most_steps)};
    const gpu::Defines defines{{"SAMPLE_BYTES", size_of(values.dtype())},
                               {"CHANNELS", 1},
                               {"THREADS", threads},
                               {"NUMBERED_ROOT", numbered_root},
                               {"PAINTED", voxels_painted_by_a_thread}};
    const auto run = [&](std::string_view entry_point, std::vector<Array> arrays,
                         std::int64_t count, std::optional<double> seconds = {}) {
        recorder.dispatch(
            gpu::builtin(device, "segment/volume_components.wgsl", entry_point, defines),
            std::move(arrays), ceil_div(count, threads), params, seconds);
    };

    const Array bits = Array::empty(device, DType::u32, {words, 2});
    const Array counts = Array::empty(device, DType::u32, {words});
    run("mark_runs", {values, bits, counts}, words);
    const Array first_runs = exclusive_scan(counts);
    // Room for a run in each voxel saves the wait for their number.
    const Array parents = Array::empty(device, DType::u32, {extent.pixels()});
    run("sow", {bits, first_runs, parents}, words);
    run("unite_runs", {values, bits, first_runs, parents}, words,
        union_seconds * static_cast<double>(extent.pixels()));
    run("count_roots", {bits, first_runs, parents, counts}, words);
    const Scan roots = scan(counts);
    run("number_roots", {bits, first_runs, parents, roots.sums}, words);
    const Array labels = Array::empty(device, DType::u32, pixel_shape(extent));
    run("paint", {bits, first_runs, parents, labels},
        ceil_div(extent.pixels(), voxels_painted_by_a_thread));
    return {labels, roots.total};
}

}  // namespace windrow::detail::segment
