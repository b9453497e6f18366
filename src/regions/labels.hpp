#pragma once

#include <string_view>
#include <windrow/regions.hpp>

namespace windrow::detail {

/// The height and width of a label array. Throws if it is not one.
std::array<std::int64_t, 2> label_extent(std::string_view operation, const Array& labels);

/// Throws unless `what`, whose shape starts with height and width, lies over the labels.
void require_over_labels(std::string_view operation, const Array& labels, std::string_view what,
                         const Device& device, const Shape& shape);

inline void require_over_labels(std::string_view operation, const Array& labels,
                                const Image& image) {
    require_over_labels(operation, labels, "image", image.device(),
                        {image.height(), image.width()});
}

/// How many rows of labels make a task on the CPU.
std::int64_t rows_per_task(std::int64_t width);

/// Writes each position below `count` where `a` and `b` differ, and returns how many there are.
/// `positions` needs room for `count` and `position_slack` more.
std::int64_t find_differences(const std::uint32_t* a, const std::uint32_t* b, std::int64_t count,
                              std::uint32_t* positions);
inline constexpr std::int64_t position_slack = 64;

}  // namespace windrow::detail
