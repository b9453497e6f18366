// Merging regions of an image. It is here, and not with the other calls on regions, because it
// measures colour as superpixels do.
#include <cmath>
#include <windrow/elementwise.hpp>
#include <windrow/levels.hpp>
#include <windrow/regions.hpp>

#include "core/extents.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "primitives/band_ranges.hpp"
#include "regions/batch_labels.hpp"
#include "regions/labels.hpp"
#include "regions/merge_by_color.hpp"
#include "segment/band_levels.hpp"
#include "segment/band_methods.hpp"
#include "segment/merging.hpp"
#include "segment/methods.hpp"

namespace windrow {

using namespace detail;

namespace {

/// The regions without the pixels that the image leaves out, and a range for each band, if given.
struct MergeInput {
    Regions regions;
    std::vector<ValueRange> ranges;
};

template <class Options>
MergeInput checked_input(std::string_view name, const Regions& regions, const Image& image,
                         const Options& options) {
    require(static_cast<bool>(image), name, ": image must be an image, got none");
    require_no_batch(name, regions);
    return {{labels_in_mask(name, regions.labels(), image), regions.count()},
            given_ranges(name, any_raster_of(image), options.range, options.band_ranges)};
}

/// What lies in no region must not stretch a range, and may be NaN.
Raster within_regions(const Regions& regions, const Image& image) {
    Raster raster = any_raster_of(image);
    raster.mask = not_equal(regions.labels(), 0).reshape(pixel_shape(raster.extent));
    return raster;
}

MergeOrder order_by_variance(gpu::Recorder& recorder, const MergeInput& input, const Image& image,
                             std::int64_t count) {
    using namespace segment;
    const Regions& regions = input.regions;
    if (has_bands(recorder.operation(), image)) {
        return merge_levels(recorder, regions,
                            convert(recorder, within_regions(regions, image), input.ranges), count);
    }
    const Source source = source_of(any_raster_of(image), regions.labels());
    const std::optional range =
        input.ranges.empty() ? std::nullopt : std::optional(input.ranges[0]);
    const PixelMap colors = convert(recorder, source, find_ranges(recorder, source, range),
                                    &lab_tables(Method::adaptive));
    return merge_colors(recorder, regions, colors, count);
}

/// A picture that is merely dull keeps its type's range, so that a tolerance means the same for it
/// as for the rest of a set.
ValueRange black_and_white(const Raster& picture) {
    constexpr double sliver = 1.0 / 8;
    const ValueRange whole{0, white_of(picture.dtype)};
    const ValueRange used = unusual_range(image_of(picture)).value_or(whole);
    const bool fits = used.low >= whole.low && used.high <= whole.high;
    return fits && used.high - used.low >= sliver * whole.high ? whole : used;
}

/// Black and white in each channel but alpha, for the method color.
std::vector<ValueRange> default_ranges(gpu::Recorder& recorder, const Regions& regions,
                                       const Image& image) {
    if (segment::has_bands(recorder.operation(), image)) {
        return survey_bands(recorder, within_regions(regions, image)).ranges;
    }
    // No range is unusual for 8 bits, so those are not measured.
    const ValueRange range = image.dtype() == DType::u8
                                 ? ValueRange{0, white_of(DType::u8)}
                                 : black_and_white(within_regions(regions, image));
    return std::vector(any_raster_of(image).channels.colors(), range);
}

}  // namespace

Regions merge_regions(const Regions& regions, const Image& image, const MergeOptions& options) {
    constexpr std::string_view name = "merge_regions";
    const MergeInput input = checked_input(name, regions, image, options);
    require(options.tolerance >= 0, name, ": tolerance must be at least 0, got ",
            options.tolerance);
    require(options.count >= 0, name, ": count cannot be negative, got ", options.count);
    const bool has_tolerance = std::isfinite(options.tolerance);
    require(options.count > 0 || has_tolerance, name, ": give a tolerance or a count");
    const MergeMethod method =
        options.method.value_or(has_tolerance ? MergeMethod::color : MergeMethod::variance);
    gpu::Recorder recorder(image.device(), name);
    if (method == MergeMethod::color) {
        const RegionColors colors = read_colors(input.regions, image);
        return merge_by_color(
            input.regions, colors,
            input.ranges.empty() ? default_ranges(recorder, input.regions, image) : input.ranges,
            options);
    }
    require(method == MergeMethod::variance, name, ": method must be variance or color, got ",
            static_cast<int>(method));
    require(!has_tolerance, name, ": a tolerance needs the method color, got variance");
    return cut_merges(recorder, order_by_variance(recorder, input, image, options.count),
                      input.regions.labels(), options.count);
}

MergeTree::MergeTree(const Regions& regions, const Image& image, const MergeTreeOptions& options) {
    constexpr std::string_view name = "MergeTree";
    const MergeInput input = checked_input(name, regions, image, options);
    labels_ = input.regions.labels();
    gpu::Recorder recorder(image.device(), name);
    merged_ = std::make_shared<const MergeOrder>(order_by_variance(recorder, input, image, 1));
}

std::int64_t MergeTree::min_count() const { return merged_->occupied - merged_->merges; }

std::int64_t MergeTree::max_count() const { return merged_->occupied; }

Regions MergeTree::cut(std::int64_t count) const {
    constexpr std::string_view name = "MergeTree::cut";
    require(count >= 1, name, ": count must be at least 1, got ", count);
    gpu::Recorder recorder(labels_.device(), name);
    return cut_merges(recorder, *merged_, labels_, count);
}

}  // namespace windrow
