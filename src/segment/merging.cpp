#include "segment/merging.hpp"

#include <algorithm>
#include <cmath>
#include <windrow/elementwise.hpp>

#include "core/images.hpp"
#include "regions/labels.hpp"
#include "regions/stats.hpp"
#include "segment/tuning.hpp"

namespace windrow::detail::segment {
namespace {

/// In proportion to the faces' areas, as far as the lengths of borders have room.
FaceWeights face_weights(const Box& box) {
    const auto [least, most] = std::ranges::minmax(box.spacing);
    const std::int64_t room = std::int64_t{0xffffffff} / 3 / box.pixels();
    const std::int64_t largest = least == most ? 1 : std::min(largest_face_weight, room);
    FaceWeights weights{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        weights[axis] =
            std::max(std::lround(static_cast<double>(largest) * least / box.spacing[axis]), 1L);
    }
    // The labels of a volume that is one voxel wide pass for an image's.
    return box.sides[0] == 1 && box.sides[2] > 1 ? FaceWeights{weights[1], weights[2], 1} : weights;
}

}  // namespace

RegionStats measure_colors(gpu::Recorder& recorder, const Regions& regions,
                           const PixelMap& colors) {
    constexpr BitFields channels{.shifts = {0, second_shift, third_shift},
                                 .masks = {first_bits, chroma_bits, chroma_bits}};
    return measure_bit_fields(recorder, regions,
                              colors.words.reshape({colors.height, colors.width}), channels);
}

MergeOrder merge_colors(gpu::Recorder& recorder, const Regions& regions, const PixelMap& colors,
                        std::int64_t count) {
    if (regions.count() == 0) {
        return {};
    }
    const RegionStats stats = measure_colors(recorder, regions, colors);
    return merge_by_variance(recorder, stats, count_borders(recorder, regions),
                             merge_lightness_weight, count);
}

MergeOrder merge_levels(gpu::Recorder& recorder, const Regions& regions, const BandMap& map,
                        std::int64_t count) {
    if (regions.count() == 0) {
        return {};
    }
    // The spare levels of a pixel's last word are the same everywhere, and so cost nothing.
    const Array bytes = byte_range(map.levels, 0, capacity_bytes(map.levels));
    const Raster levels =
        raster_over(recorder.operation(), bytes,
                    {.extent = any_label_extent(recorder.operation(), regions.labels()),
                     .channels = {.count = as_i32(4 * map.words())}});
    RegionStats stats = measure_moments(regions, image_of(levels));
    stats.mean = multiply(stats.mean, merged_steps_per_level);
    stats.variance = multiply(stats.variance, merged_steps_per_level * merged_steps_per_level);
    return merge_by_variance(recorder, stats,
                             count_borders(recorder, regions, face_weights(map.box)), 1, count);
}

}  // namespace windrow::detail::segment
