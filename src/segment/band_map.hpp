#pragma once

#include <array>
#include <cstdint>
#include <vector>
#include <windrow/raster.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "segment/grid.hpp"
#include "segment/recording.hpp"
#include "segment/sweeps.hpp"
#include "segment/tuning.hpp"

// What the stages for bands and volumes hand to each other. They are those of pictures again, for
// any number of bands and a third axis: a picture's colour is one word, which its speed rests on.
// Axes come in the order x, y, z here, and an image is one slice. band_map.wgsl is the twin.
namespace windrow::detail::segment {

/// A number for each axis, as a shader's vector. The last is spare.
using PerAxis = std::array<std::uint32_t, 4>;

/// A pixel's first word if it is masked. A visible pixel that would have it gets 1 less.
inline constexpr std::uint32_t masked_levels = 0xffffffff;

/// Each pixel's level in each band, from 0 to 255. Four share a word, and spare ones are 0.
struct BandMap {
    Array levels;
    Box box;
    std::uint32_t bands = 0;
    bool masked = false;  ///< Whether a pixel may be.

    [[nodiscard]] std::int64_t words() const { return ceil_div(bands, 4); }
    [[nodiscard]] std::int64_t pixels() const { return box.pixels(); }
    [[nodiscard]] PerAxis size() const {
        return {as_u32(box.sides[0]), as_u32(box.sides[1]), as_u32(box.sides[2])};
    }
    [[nodiscard]] Extent extent() const {
        return {box.sides[0], box.sides[1], box.sides[2], box.sides[2] > 1 ? 3 : 2};
    }
    [[nodiscard]] std::vector<Stretch> stretches(const gpu::Recorder& recorder,
                                                 const Sweep& sweep) const {
        return segment::stretches(recorder, extent(), 4 * words(), sweep);
    }
};

/// The cost of a pixel in a cluster, in 1/cost_unit of a squared step of lightness, is
///
///     weight * min(level_distance(), most_distance) + bias + Σ scaled(offset)²
///
/// where an offset is clamped to its axis's reach, multiplied by its gain and shifted by
/// gain_shift. The three terms stay below 2^31, 2^25 and 2^30, so the sum fits a u32.
struct BandCenter {
    std::array<std::int32_t, 3> place;  ///< In sixteenths of a pixel.
    /// The weight in the low half, and the shifted bias in the high. 0 marks an unused centre.
    std::uint32_t spread;
};
inline constexpr std::uint32_t cost_unit = 2048;
inline constexpr std::uint32_t half_word = 0xffff;
inline constexpr int bias_shift = 9;
inline constexpr std::int32_t most_scaled_offset = (1 << 14) - 1;

/// One for each label.
struct BandCenters {
    Array centers;
    Array means;  ///< Levels, as a pixel's.

    [[nodiscard]] std::int64_t count() const { return capacity_elements(centers) / 4; }
};

/// The squared Euclidean distance, which is below 2^24.
inline std::uint32_t level_distance(const std::uint32_t* one, const std::uint32_t* other,
                                    std::int64_t bands) {
    const auto* const a = reinterpret_cast<const std::uint8_t*>(one);
    const auto* const b = reinterpret_cast<const std::uint8_t*>(other);
    std::uint32_t sum = 0;
    for (std::int64_t band = 0; band < bands; ++band) {
        const auto step = static_cast<std::int16_t>(a[band] - b[band]);
        sum += step * step;
    }
    return sum;
}

/// `defines`, and those of band_map.wgsl.
inline gpu::Defines with_bands(std::int64_t words, gpu::Defines defines = {}) {
    defines.insert(defines.end(), {{"WORDS", words},
                                   {"GROUP_THREADS", group_threads},
                                   {"MASKED_LEVELS", masked_levels},
                                   {"GAIN_SHIFT", gain_shift},
                                   {"BIAS_SHIFT", bias_shift}});
    return defines;
}

/// Unspecified words for each pixel, which need not fit one binding.
inline Array pixel_words(const gpu::Recorder& recorder, std::int64_t count) {
    return Array::empty(recorder.device(), DType::u32, {count});
}

}  // namespace windrow::detail::segment
