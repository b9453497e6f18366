#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <windrow/raster.hpp>

namespace windrow::detail::segment {

/// So that positions in sixteenths of a pixel are exact in f32, and pitches fit 32 bits.
inline constexpr std::int64_t max_side = 1 << 20;

/// The cells in which centres start. They divide an image evenly, at any scale.
struct Grid {
    std::uint32_t columns = 0;
    std::uint32_t rows = 0;
    std::uint32_t slices = 1;

    [[nodiscard]] std::int64_t cells() const { return std::int64_t{columns} * rows * slices; }
};

/// A pitch is the side of a cell in 1/2048 of a pixel, rounded up.
inline constexpr int pitch_shift = 11;

constexpr std::uint32_t pitch_of(std::int64_t pixels, std::int64_t cells) {
    return ((pixels << pitch_shift) + cells - 1) / cells;
}

/// The first pixel of a cell. Rounding the pitch can put the last ones past the image.
constexpr std::int64_t cell_start(std::int64_t cell, std::uint32_t pitch) {
    return ((cell * pitch) + (1 << pitch_shift) - 1) >> pitch_shift;
}

constexpr std::int64_t cell_at(std::int64_t pixel, std::uint32_t pitch) {
    return (pixel << pitch_shift) / pitch;
}

Grid grid_of_size(std::int64_t width, std::int64_t height, double size);

/// Nearly square cells, about `count` of them, and at most one a pixel.
Grid grid_of_count(std::int64_t width, std::int64_t height, double count);

/// A grid in which about `count` cells hold a pixel of visible_bits(). Counting cells, not area,
/// gives thin or scattered masks the right number too.
Grid grid_of_mask(std::int64_t width, std::int64_t height, double count,
                  std::span<const std::uint32_t> visible);

/// The pixels of a raster along x, y and z, and the distances between them.
struct Box {
    std::array<std::int64_t, 3> sides;
    std::array<double, 3> spacing;

    [[nodiscard]] std::int64_t pixels() const { return sides[0] * sides[1] * sides[2]; }
};

inline Box box_of(const RasterFormat& format) {
    return {{format.extent.width, format.extent.height, format.extent.depth},
            {format.spacing[2], format.spacing[1], format.spacing[0]}};
}

/// The side of the cubes of which so many fill the box. Along an axis a cube is cut down to the
/// box, and is at least one pixel long.
double side_of_cells(const Box& box, double cells);

Grid grid_of_side(const Box& box, double side);

/// Nearly cubic cells, and nearly `count` of them, but no more.
Grid grid_within_count(const Box& box, double count);

/// As for a picture.
Grid grid_of_mask(const Box& box, double count, std::span<const std::uint32_t> visible);

}  // namespace windrow::detail::segment
