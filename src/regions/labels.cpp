#include "regions/labels.hpp"

#include <windrow/primitives.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"

namespace windrow {
namespace detail {
namespace {

// Areas and border lengths are 32-bit, and a pixel has two sides of its own.
constexpr std::int64_t max_pixels = (std::int64_t{1} << 31) - 1;
// Tables have a row for every label up to the largest, used or not.
constexpr std::int64_t rows_always_allowed = std::int64_t{1} << 24;

std::int64_t largest_label(const Array& labels) {
    label_extent("regions", labels);
    return reduce(labels, Reduction::max).read<std::uint32_t>()[0];
}

std::int64_t read_count(const Array& labels, const Array& count) {
    // Here a third axis is a batch's, even of images that are one pixel wide.
    require(labels.rank() != 3, "regions: labels must be of one image, got a batch of shape ",
            labels.shape());
    label_extent("regions", labels);
    std::array<std::uint32_t, 1> value{};
    count.read_into(value);
    return value[0];
}

}  // namespace

std::array<std::int64_t, 2> label_extent(std::string_view operation, const Array& labels) {
    const Shape shape = labels.shape();
    const bool is_2d = shape.size() == 2 || (shape.size() == 3 && shape[2] == 1);
    require(labels.dtype() == DType::u32 && is_2d && shape[0] > 0 && shape[1] > 0, operation,
            ": labels must be u32 of shape (height, width), at least 1x1, got ", labels.dtype(),
            " of shape ", shape, shape.size() > 2 && !is_2d ? "; volumes are not supported" : "");
    if (shape[0] * shape[1] > max_pixels) {
        fail(ErrorCode::limit_exceeded, operation, ": at most ", max_pixels, " pixels, got ",
             shape);
    }
    return {shape[0], shape[1]};
}

void require_over_labels(std::string_view operation, const Array& labels, std::string_view what,
                         const Device& device, const Shape& shape) {
    const auto [height, width] = label_extent(operation, labels);
    require_same_device(operation, labels.device(), device);
    require(shape.size() >= 2, operation, ": the ", what,
            " must have shape (height, width, ...), got ", shape);
    require(shape[0] == height && shape[1] == width, operation, ": the labels are ", width, "x",
            height, ", but the ", what, " is ", shape[1], "x", shape[0]);
}

std::int64_t rows_per_task(std::int64_t width) { return ceil_div(1 << 16, width); }

}  // namespace detail

Regions::Regions(const Array& labels) : Regions(labels, detail::largest_label(labels)) {}

Regions::Regions(const Superpixels& superpixels)
    : Regions(superpixels.labels, detail::read_count(superpixels.labels, superpixels.count)) {}

Regions::Regions(const Components& components)
    : Regions(components.labels, detail::read_count(components.labels, components.count)) {}

Regions::Regions(const Array& labels, std::int64_t count) : count_(count) {
    const auto [height, width] = detail::label_extent("regions", labels);
    detail::require(count >= 0, "regions: count cannot be negative, got ", count);
    if (const std::int64_t limit = std::max(detail::rows_always_allowed, height * width);
        count > limit) {
        detail::fail(ErrorCode::limit_exceeded, "regions: labels go up to ", count,
                     ", but tables have at most ", limit,
                     " rows; renumber them, as connected_components() does");
    }
    labels_ = labels.reshape({height, width});
}

}  // namespace windrow
