#pragma once

#include <string_view>
#include <windrow/regions.hpp>

namespace windrow::detail {

/// Of the labels of an image or a volume. Throws for any other array.
Extent any_label_extent(std::string_view operation, const Array& labels);

/// The height and width of an image's labels. Throws for a volume's too.
std::array<std::int64_t, 2> label_extent(std::string_view operation, const Array& labels);

/// Throws unless `what`, whose shape starts with that of its pixels, lies over the labels.
void require_over_labels(std::string_view operation, const Array& labels, std::string_view what,
                         const Device& device, const Shape& shape);

/// Throws unless the image is a picture without a mask, and lies over the labels.
void require_over_labels(std::string_view operation, const Array& labels, const Image& image);

/// Throws unless the image, of any kind, lies over the labels. Gives them with 0 outside its mask.
Array labels_in_mask(std::string_view operation, const Array& labels, const Image& image);

/// How many rows of labels make a task on the CPU.
std::int64_t rows_per_task(std::int64_t width);

/// Writes each position below `count` where `a` and `b` differ, and returns how many there are.
/// `positions` needs room for `count` and `position_slack` more.
std::int64_t find_differences(const std::uint32_t* a, const std::uint32_t* b, std::int64_t count,
                              std::uint32_t* positions);
inline constexpr std::int64_t position_slack = 64;

/// Calls visit(label, begin, end) for each run of one label from 1 to `regions` in a row.
/// `positions` is scratch, with room for `width` and `position_slack` more.
template <class Visit>
void for_each_run(const std::uint32_t* row, std::int64_t width, std::int64_t regions,
                  std::uint32_t* positions, const Visit& visit) {
    const std::int64_t changes = find_differences(row, row + 1, width - 1, positions);
    positions[changes] = static_cast<std::uint32_t>(width - 1);
    for (std::int64_t run = 0, begin = 0; run <= changes; begin = positions[run++] + 1) {
        if (row[begin] != 0 && row[begin] <= regions) {
            visit(row[begin], begin, positions[run] + std::int64_t{1});
        }
    }
}

}  // namespace windrow::detail
