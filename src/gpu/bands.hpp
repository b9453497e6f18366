#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gpu/shaders.hpp"

namespace windrow::detail::gpu {

/// The rows that a kernel reads beyond those that it works on.
struct Halo {
    std::int64_t above = 0;
    std::int64_t below = 0;
};

/// Rows [top, bottom) of an image, and the same with as much of their halo as the image has.
struct Band {
    std::int64_t top;
    std::int64_t bottom;
    std::int64_t halo_top;
    std::int64_t halo_bottom;

    [[nodiscard]] std::int64_t rows() const { return bottom - top; }
    /// Of an array whose first dimension is the image's rows.
    [[nodiscard]] Array of(const Array& array) const { return array.slice(top, bottom); }
    [[nodiscard]] Array with_halo(const Array& array) const {
        return array.slice(halo_top, halo_bottom);
    }
};

/// Cuts rows into as few bands as fit one binding each, halo included. Most images are one band.
/// Throws if not even one row fits.
inline std::vector<Band> bands(std::string_view operation, const Device& device,
                               std::int64_t height, std::int64_t row_bytes, Halo halo = {}) {
    constexpr std::int64_t max_bytes = (std::int64_t{1} << 31) - 256;  // Shaders index with i32.
    const std::int64_t least_rows = std::min(height, halo.above + 1 + halo.below);
    require_fits_binding(operation, device, least_rows * row_bytes);
    const std::int64_t bound_rows =
        std::max(least_rows, std::min(max_bytes, limits(device).max_binding_bytes) / row_bytes);
    const std::int64_t step = bound_rows >= height ? height : bound_rows - halo.above - halo.below;

    std::vector<Band> result;
    for (std::int64_t top = 0; top < height; top += step) {
        const std::int64_t bottom = std::min(height, top + step);
        result.push_back({top, bottom, std::max<std::int64_t>(0, top - halo.above),
                          std::min(height, bottom + halo.below)});
    }
    return result;
}

}  // namespace windrow::detail::gpu
