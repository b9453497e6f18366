#pragma once

#include <array>
#include <cstdint>
#include <windrow/array.hpp>

// The data that the stages of segmentation hand to each other. pixel_map.wgsl is its twin.
namespace windrow::detail::segment {

/// Indices of pixels leave two bits of a word free for flags.
inline constexpr std::int64_t max_pixels = (std::int64_t{1} << 30) - 1;

/// One u32 a pixel, for each image of a batch. The CPU takes one frame at a time.
struct PixelMap {
    Array words;
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t frames = 1;

    static PixelMap empty(const Device& device, std::uint32_t width, std::uint32_t height,
                          std::uint32_t frames) {
        return {Array::empty(device, DType::u32, {frames, height, width}), width, height, frames};
    }
    [[nodiscard]] PixelMap empty_like() const {
        return empty(words.device(), width, height, frames);
    }
    [[nodiscard]] std::int64_t frame_pixels() const { return std::int64_t{width} * height; }
};

/// A colour is one word: 8, 10 and 10 bits, at bits 0, 8 and 20. These hold R, G and B, or else 2 L
/// and offset multiples of a and b.
inline constexpr int second_shift = 8;
inline constexpr int third_shift = 20;
inline constexpr std::uint32_t first_bits = 0xff;
inline constexpr std::uint32_t chroma_bits = 0x3ff;
/// In place of a colour: the pixel is masked.
inline constexpr std::uint32_t masked_pixel = 1U << 31;

using Color = std::array<std::int32_t, 3>;

constexpr Color unpack_color(std::uint32_t word) {
    return {static_cast<std::int32_t>(word & first_bits),
            static_cast<std::int32_t>((word >> second_shift) & chroma_bits),
            static_cast<std::int32_t>((word >> third_shift) & chroma_bits)};
}

constexpr std::uint32_t pack_color(const Color& color) {
    return color[0] | (color[1] << second_shift) | (color[2] << third_shift);
}

constexpr std::int32_t color_distance(std::uint32_t one, std::uint32_t other) {
    const Color a = unpack_color(one);
    const Color b = unpack_color(other);
    return ((a[0] - b[0]) * (a[0] - b[0])) + ((a[1] - b[1]) * (a[1] - b[1])) +
           ((a[2] - b[2]) * (a[2] - b[2]));
}

/// The cost of a pixel in a cluster is weight * color_distance() + bias + a term for position, in
/// units of 1/1024 of a squared step of lightness. Tables of centres are u32 (frames, labels, 4).
struct Center {
    std::uint32_t color;
    std::int32_t x;  ///< In sixteenths of a pixel.
    std::int32_t y;
    /// The weight in the low 10 bits, and bias / 16 above them. 0 marks an unused centre.
    std::uint32_t spread;
};
/// In Center::color: a warm start holds this centre still while clusters are formed.
inline constexpr std::uint32_t frozen_center = 1U << 30;
inline constexpr int weight_bits = 10;
inline constexpr std::uint32_t weight_mask = (1U << weight_bits) - 1;
/// An offset in sixteenths of a pixel, times a gain and shifted by this, is squared into a cost.
inline constexpr int gain_shift = 15;

}  // namespace windrow::detail::segment
