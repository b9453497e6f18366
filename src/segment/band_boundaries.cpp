#include "segment/band_boundaries.hpp"

namespace windrow::detail::segment {
namespace {

/// Of a thread for each word of a pixel, on an H100.
constexpr double move_seconds = 3e-11;

}  // namespace

void move_boundaries(gpu::Recorder& recorder, BandBoundaryParams params, const BandMap& map,
                     const BandCenters& centers, const Array& labels) {
    for (std::uint32_t turn = 0; turn < 8; turn += on_gpu(recorder) ? 1 : 2) {
        params.phase = {turn % 2, turn / 2 % 2, turn / 4};
        const auto along = [&](std::size_t axis) -> std::int64_t {
            return (params.size[axis] + 1 - params.phase[axis]) / 2;
        };
        if (along(1) * along(2) == 0) {
            continue;
        }
        if (!on_gpu(recorder)) {
            move_boundaries_cpu(params, map, centers, labels);
            continue;
        }
        const Kernel kernel =
            gpu::builtin(recorder.device(), "segment/band_boundaries.wgsl", "move_boundaries",
                         with_bands(map.words(), {{"AXES", params.size[2] > 1 ? 3 : 2}}));
        const auto first_row = [&](std::int64_t line) {
            return (((2 * (line / along(1))) + params.phase[2]) * params.size[1]) +
                   (2 * (line % along(1))) + params.phase[1];
        };
        const std::int64_t reach = diagonal_rows(map.extent());
        const Sweep sweep{along(1) * along(2),
                          along(0),
                          move_seconds * static_cast<double>(map.words()),
                          {reach, reach},
                          first_row};
        for (const Stretch& stretch : map.stretches(recorder, sweep)) {
            dispatch_stretch(
                recorder, kernel,
                {stretch.of(map.levels), centers.centers, centers.means, stretch.of(labels)},
                params, stretch);
        }
    }
}

}  // namespace windrow::detail::segment
