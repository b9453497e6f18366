#pragma once

#include <cstdint>
#include <string_view>
#include <vector>
#include <windrow/regions.hpp>

namespace windrow::detail {

/// For an operation that would take a batch for a volume.
void require_no_batch(std::string_view operation, const Regions& regions);

/// Labels of shape (images, height, width), of which image i's now count on from `offsets[i]`.
/// Those that would pass `offsets[i + 1]` become 0.
Array number_across_images(const Array& labels, const std::vector<std::uint32_t>& offsets);

}  // namespace windrow::detail
