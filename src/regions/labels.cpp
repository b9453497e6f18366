#include "regions/labels.hpp"

#include <windrow/elementwise.hpp>
#include <windrow/primitives.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "regions/batch_labels.hpp"

namespace windrow {
namespace detail {
namespace {

// Areas and border lengths are 32-bit, and a pixel has two sides of its own.
constexpr std::int64_t max_pixels = (std::int64_t{1} << 31) - 1;
// Tables have a row for every label up to the largest, used or not.
constexpr std::int64_t rows_always_allowed = std::int64_t{1} << 24;

std::int64_t largest_label(const Array& labels) {
    any_label_extent("regions", labels);
    return reduce(labels, Reduction::max).read<std::uint32_t>()[0];
}

std::int64_t read_count(const Array& labels, const Array& count) {
    any_label_extent("regions", labels);
    std::array<std::uint32_t, 1> value{};
    count.read_into(value);
    return value[0];
}

bool holds_batch(const Superpixels& superpixels) {
    return superpixels.labels.rank() == 3 && !superpixels.is_volume();
}

Regions regions_of(const Superpixels& superpixels) {
    const Array& labels = superpixels.labels;
    if (!holds_batch(superpixels)) {
        return {labels, read_count(labels, superpixels.count)};
    }
    // Labels of that shape would pass for a single image's.
    require(any_label_extent("regions", labels).axes == 3,
            "regions: the images of a batch must be wider than one pixel, got ", labels.shape());
    const std::vector<std::uint32_t> counts = superpixels.count.read<std::uint32_t>();
    require(std::ssize(counts) == labels.shape()[0], "regions: a batch of shape ", labels.shape(),
            " needs a count for each image, got ", counts.size());
    std::vector<std::uint32_t> offsets{0};
    std::int64_t total = 0;
    for (const std::uint32_t count : counts) {
        total += count;
        offsets.push_back(static_cast<std::uint32_t>(total));
    }
    return {number_across_images(labels, offsets), total};
}

}  // namespace

Extent any_label_extent(std::string_view operation, const Array& labels) {
    const Shape shape = labels.shape();
    require(labels.dtype() == DType::u32 && (shape.size() == 2 || shape.size() == 3) &&
                labels.size() > 0,
            operation,
            ": labels must be u32 of shape (height, width) or (depth, height, width), at least "
            "1x1, got ",
            labels.dtype(), " of shape ", shape);
    if (labels.size() > max_pixels) {
        fail(ErrorCode::limit_exceeded, operation, ": at most ", max_pixels, " pixels, got ",
             shape);
    }
    return extent_of(operation, "labels", labels);
}

std::array<std::int64_t, 2> label_extent(std::string_view operation, const Array& labels) {
    const Extent extent = any_label_extent(operation, labels);
    require(extent.axes == 2, operation, ": labels must have shape (height, width), got shape ",
            labels.shape(), "; volumes are not supported");
    return {extent.height, extent.width};
}

void require_over_labels(std::string_view operation, const Array& labels, std::string_view what,
                         const Device& device, const Shape& shape) {
    const Extent extent = any_label_extent(operation, labels);
    require_same_device(operation, labels.device(), device);
    if (extent.axes == 3) {
        require(shape.size() >= 3 && Shape(shape.begin(), shape.begin() + 3) == labels.shape(),
                operation, ": the labels are a volume of shape ", labels.shape(), ", but the ",
                what, " has shape ", shape);
        return;
    }
    require(shape.size() >= 2, operation, ": the ", what,
            " must have shape (height, width, ...), got ", shape);
    require(shape[0] == extent.height && shape[1] == extent.width, operation, ": the labels are ",
            extent.width, "x", extent.height, ", but the ", what, " is ", shape[1], "x", shape[0]);
}

void require_over_labels(std::string_view operation, const Array& labels, const Image& image) {
    label_extent(operation, labels);
    require_over_labels(operation, labels, "image", image.device(),
                        pixel_shape(raster_of(image).extent));
}

Array labels_in_mask(std::string_view operation, const Array& labels, const Image& image) {
    require(static_cast<bool>(image), operation, ": the image is null");
    const Raster& raster = any_raster_of(image);
    const Shape pixels = pixel_shape(raster.extent);
    require_over_labels(operation, labels, "image", image.device(), pixels);
    // The labels of a volume that is one voxel wide have passed for an image's.
    require(raster.extent.pixels() == labels.size(), operation, ": the image is a volume of shape ",
            pixels, ", but the labels have shape ", labels.shape());
    return raster.mask ? select(raster.mask, labels.reshape(pixels), 0) : labels.reshape(pixels);
}

std::int64_t rows_per_task(std::int64_t width) { return ceil_div(1 << 16, width); }

}  // namespace detail

Regions::Regions(const Array& labels) : Regions(labels, detail::largest_label(labels)) {}

Regions::Regions(const Superpixels& superpixels) : Regions(detail::regions_of(superpixels)) {
    is_batch_ = detail::holds_batch(superpixels);
}

Regions::Regions(const Components& components)
    : Regions(components.labels, detail::read_count(components.labels, components.count)) {}

Regions::Regions(const Array& labels, std::int64_t count) : count_(count) {
    const detail::Extent extent = detail::any_label_extent("regions", labels);
    detail::require(count >= 0, "regions: count cannot be negative, got ", count);
    if (const std::int64_t limit = std::max(detail::rows_always_allowed, extent.pixels());
        count > limit) {
        detail::fail(ErrorCode::limit_exceeded, "regions: labels go up to ", count,
                     ", but tables have at most ", limit,
                     " rows; renumber them, as connected_components() does");
    }
    labels_ = labels.reshape(detail::pixel_shape(extent));
}

}  // namespace windrow
