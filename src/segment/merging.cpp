#include "segment/merging.hpp"

#include "regions/stats.hpp"
#include "segment/tuning.hpp"

namespace windrow::detail::segment {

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

}  // namespace windrow::detail::segment
