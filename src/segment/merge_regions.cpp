// Merging regions of a picture. It is here, and not with the other calls on regions, because it
// measures colour as superpixels do.
#include <cmath>
#include <windrow/regions.hpp>

#include "core/fail.hpp"
#include "core/images.hpp"
#include "primitives/value_range.hpp"
#include "regions/labels.hpp"
#include "regions/merge_by_color.hpp"
#include "segment/merging.hpp"
#include "segment/methods.hpp"

namespace windrow {

using namespace detail;

namespace {

MergeOrder merge_picture(gpu::Recorder& recorder, const Regions& regions, const Image& image,
                         const std::optional<ValueRange>& range, std::int64_t count) {
    using namespace segment;
    // What lies in no region must not stretch the range, and may be NaN.
    const Source source = source_of(image, regions.labels());
    const PixelMap colors = convert(recorder, source, find_ranges(recorder, source, range),
                                    &lab_tables(Method::adaptive));
    return merge_colors(recorder, regions, colors, count);
}

void check_input(std::string_view name, const Regions& regions, const Image& image,
                 const std::optional<ValueRange>& range) {
    require_over_labels(name, regions.labels(), image);
    check_range(name, range);
}

}  // namespace

Regions merge_regions(const Regions& regions, const Image& image, const MergeOptions& options) {
    constexpr std::string_view name = "merge_regions";
    check_input(name, regions, image, options.range);
    require(options.tolerance >= 0, name, ": tolerance must be at least 0, got ",
            options.tolerance);
    require(options.count >= 0, name, ": count cannot be negative, got ", options.count);
    const bool has_tolerance = std::isfinite(options.tolerance);
    require(options.count > 0 || has_tolerance, name, ": give a tolerance or a count");
    const MergeMethod method =
        options.method.value_or(has_tolerance ? MergeMethod::color : MergeMethod::variance);
    if (method == MergeMethod::color) {
        return merge_by_color(regions, image, options);
    }
    require(method == MergeMethod::variance, name, ": method must be variance or color, got ",
            static_cast<int>(method));
    require(!has_tolerance, name, ": a tolerance needs the method color, got variance");
    gpu::Recorder recorder(image.device(), name);
    return cut_merges(recorder,
                      merge_picture(recorder, regions, image, options.range, options.count),
                      regions.labels(), options.count);
}

MergeTree::MergeTree(const Regions& regions, const Image& image, const MergeTreeOptions& options)
    : labels_(regions.labels()) {
    constexpr std::string_view name = "MergeTree";
    check_input(name, regions, image, options.range);
    gpu::Recorder recorder(image.device(), name);
    merged_ = std::make_shared<const MergeOrder>(
        merge_picture(recorder, regions, image, options.range, 1));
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
