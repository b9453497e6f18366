#pragma once

#include <windrow/components.hpp>
#include <windrow/raster.hpp>

#include "gpu/recorder.hpp"

// Picks some of the regions that u32 labels give, in an image or a volume.
namespace windrow::detail {

/// Whether all of a row lies on the border.
constexpr bool is_border_row(const Extent& extent, std::int64_t row) {
    const std::int64_t y = row % extent.height;
    const std::int64_t z = row / extent.height;
    return y == 0 || y + 1 == extent.height ||
           (extent.axes == 3 && (z == 0 || z + 1 == extent.depth));
}

/// u32 (count): 1 for each label from 1 that has a pixel on the border, and otherwise 0.
Array touches_border(gpu::Recorder& recorder, const Array& labels, const Extent& extent,
                     std::int64_t count);

/// paint_regions() of one number for each region.
Array paint_numbers(const Array& labels, const Extent& extent, const Array& numbers);

/// Numbers the regions whose u32 in `kept` is 1, in their order, and gives the rest label 0.
Components keep_regions(const Array& labels, const Extent& extent, const Array& kept);

}  // namespace windrow::detail
