#pragma once

#include <array>
#include <cstdint>
#include <vector>
#include <windrow/array.hpp>

// What an Image is made of. Nothing here is part of the interface.
namespace windrow::detail {

enum class Meaning {
    color,            ///< Grey, or red, green and blue.
    color_and_alpha,  ///< The same, and then opacity, which is not premultiplied.
    bands,            ///< Any number of measurements, none of them alpha.
};

/// How many samples a pixel has, and what they are. Ask this, and infer nothing from the count.
struct Channels {
    int count = 0;
    Meaning meaning = Meaning::bands;

    /// The convention for pictures: 1 is grey, 2 grey and alpha, 3 RGB and 4 RGBA.
    static constexpr Channels of_picture(int count) {
        return {count, count == 2 || count == 4 ? Meaning::color_and_alpha : Meaning::color};
    }

    [[nodiscard]] constexpr bool has_alpha() const { return meaning == Meaning::color_and_alpha; }
    /// The channels other than alpha. They come first, so this is also alpha's index.
    [[nodiscard]] constexpr int colors() const { return count - (has_alpha() ? 1 : 0); }
    [[nodiscard]] constexpr bool is_grey() const {
        return meaning != Meaning::bands && colors() == 1;
    }
    [[nodiscard]] constexpr bool is_rgb() const {
        return meaning != Meaning::bands && colors() == 3;
    }

    friend constexpr bool operator==(const Channels&, const Channels&) = default;
};

/// The size of a raster along its two or three axes.
struct Extent {
    std::int64_t width = 0;
    std::int64_t height = 0;
    std::int64_t depth = 1;
    int axes = 2;

    /// Of all slices together.
    [[nodiscard]] constexpr std::int64_t rows() const { return depth * height; }
    [[nodiscard]] constexpr std::int64_t pixels() const { return rows() * width; }

    friend constexpr bool operator==(const Extent&, const Extent&) = default;
};

/// Everything about a raster but its samples.
struct RasterFormat {
    Extent extent;
    Channels channels;
    DType dtype = DType::u8;
    /// The distance between neighbours along depth, height and width, in any one unit.
    std::array<double, 3> spacing{1, 1, 1};
    /// What was taken from each band of 64-bit data to keep its contrast in 32 bits, or nothing.
    std::vector<double> origins{};

    [[nodiscard]] constexpr std::int64_t pixel_bytes() const {
        return channels.count * size_of(dtype);
    }
    [[nodiscard]] constexpr std::int64_t row_bytes() const { return extent.width * pixel_bytes(); }
};

/// Interleaved samples on a device. "core/rasters.hpp" makes and reads them.
struct Raster : RasterFormat {
    /// If rows are padded, as only borrowed ones can be, this stands for the first row alone.
    Array samples;
    std::int64_t row_stride = 0;
    /// None, or a u8 for each pixel, in the extent's shape. Where it is 0 the pixel is left out.
    Array mask{};

    [[nodiscard]] Device device() const { return samples.device(); }
};

}  // namespace windrow::detail
