#include "io/orientation.hpp"

#include <algorithm>
#include <cstring>

#include "core/images.hpp"
#include "cpu/parallel.hpp"

namespace windrow::detail {
namespace {

/// A square of this side stays in the cache while its columns become rows.
constexpr std::int64_t square_side = 64;

/// Where the upright picture's pixels are stored, in bytes.
struct Walk {
    const std::byte* start;
    std::int64_t across;
    std::int64_t down;
};

Walk walk_of(const ImageView& stored, std::int64_t pixel_bytes, int orientation) {
    const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    const bool from_bottom = (orientation >= 3 && orientation <= 7) && orientation != 5;
    const std::int64_t along_row = from_right ? -pixel_bytes : pixel_bytes;
    const std::int64_t along_column = from_bottom ? -stored.row_stride : stored.row_stride;
    const std::byte* const start =
        row<const std::byte>(stored, from_bottom ? stored.height - 1 : 0) +
        (from_right ? (stored.width - 1) * pixel_bytes : 0);
    return is_on_its_side(orientation) ? Walk{start, along_column, along_row}
                                       : Walk{start, along_row, along_column};
}

/// `pixel_bytes` may be a constant's type, which turns each copy into a move or two.
void copy_rows(Walk from, const ImageView& to, std::int64_t top, std::int64_t bottom,
               auto pixel_bytes) {
    for (std::int64_t left = 0; left < to.width; left += square_side) {
        const std::int64_t right = std::min(to.width, left + square_side);
        for (std::int64_t y = top; y < bottom; ++y) {
            auto* const pixels = row<std::byte>(to, y);
            for (std::int64_t x = left; x < right; ++x) {
                std::memcpy(pixels + (x * pixel_bytes),
                            from.start + (y * from.down) + (x * from.across), pixel_bytes);
            }
        }
    }
}

}  // namespace

Image upright(const Image& stored, int orientation) {
    if (orientation <= 1) {
        return stored;
    }
    RasterFormat format = raster_of(stored);
    if (is_on_its_side(orientation)) {
        std::swap(format.extent.width, format.extent.height);
    }
    const Raster result = empty_raster(stored.device(), format);
    const Walk from = walk_of(host_view(stored), format.pixel_bytes(), orientation);
    const ImageView to = host_view(result);
    cpu::parallel_for(stored.device(), to.height, square_side, [&](auto begin, auto end) {
        for (std::int64_t top = begin; top < end; top += square_side) {
            const std::int64_t bottom = std::min(end, top + square_side);
            if (format.pixel_bytes() == 3) {
                copy_rows(from, to, top, bottom, std::integral_constant<std::int64_t, 3>());
            } else {
                copy_rows(from, to, top, bottom, format.pixel_bytes());
            }
        }
    });
    return image_of(result);
}

}  // namespace windrow::detail
