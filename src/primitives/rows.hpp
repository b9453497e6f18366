#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <windrow/raster.hpp>

#include "core/arrays.hpp"

// The rows of a raster, in which the slices of a volume follow each other.
namespace windrow::detail {

/// Samples, labels or a mask, with shape (rows, elements of a row).
inline Array in_rows(const Array& values, const Extent& extent) {
    return values.reshape({extent.rows(), values.size() / extent.rows()});
}

/// Of a raster on a CPU device, or null if it has no mask.
inline const std::uint8_t* mask_row(const Raster& raster, std::int64_t y) {
    return raster.mask ? host_data<const std::uint8_t>(raster.mask) + (y * raster.extent.width)
                       : nullptr;
}

/// Calls visit(begin, end) for each run of zeros among `count` flags, which may be null for none.
template <class Visit>
void for_each_gap(const std::uint8_t* flags, std::int64_t count, const Visit& visit) {
    for (std::int64_t end = 0; flags != nullptr && end < count;) {
        const auto* const gap =
            static_cast<const std::uint8_t*>(std::memchr(flags + end, 0, count - end));
        if (gap == nullptr) {
            return;
        }
        end = std::find_if(gap, flags + count, std::identity()) - flags;
        visit(std::int64_t{gap - flags}, end);
    }
}

/// Of `count` pixels of a row from `first` on, gives those that are masked `value`, in each of
/// their `step` entries.
template <class T>
void fill_gaps(const Raster& raster, std::int64_t y, std::int64_t first, std::int64_t count,
               T* entries, T value, std::int64_t step = 1) {
    if (raster.mask) {
        for_each_gap(mask_row(raster, y) + first, count, [&](std::int64_t begin, std::int64_t end) {
            std::fill(entries + (begin * step), entries + (end * step), value);
        });
    }
}

}  // namespace windrow::detail
