#pragma once

#include <array>
#include <cstdint>
#include <windrow/filters.hpp>

#include "core/rasters.hpp"
#include "gpu/recorder.hpp"

namespace windrow::detail {

inline constexpr int max_bilateral_radius = 7;

/// How a bilateral filter computes. The choice depends on the options and the sample type alone.
enum class BilateralArithmetic {
    narrow,  ///< 8-bit images at most settings: 15-bit weights, and sums in 32 bits.
    wide,    ///< Other integer images: 21-bit weights, and sums that outgrow 32 bits.
    real,    ///< Float images.
};

/// A weight is 2^-t. In the integer kinds t has 12 fraction bits, and counts down from 2^27.
struct BilateralWeights {
    int radius = 0;
    BilateralArithmetic arithmetic = BilateralArithmetic::real;
    /// Narrow: t = (|Δcolour|² * gain + space) >> shift. Wide: t = Σ(|Δ| * gain >> shift)² + space.
    std::uint32_t gain = 0;
    std::uint32_t shift = 0;
    /// By distance along one axis. A tap's space term is the sum of two of these.
    std::array<std::uint32_t, max_bilateral_radius + 1> space{};
    /// Narrow: what makes any weight zero, if it is added to the space term.
    std::uint32_t zero_term = 0;
    /// Real: t = |Δcolour * real_gain|² + d² * real_space.
    float real_gain = 0;
    float real_space = 0;
};

// Shared by the shaders and their twins.
/// Wide: a scaled difference of 4.7, at which the weight is already zero.
inline constexpr std::uint32_t max_scaled_difference = 19250;
/// With 12 fraction bits, (x + offset)² + floor² is a multiple of 2^x to within 0.18% from 0 to 1.
inline constexpr std::uint32_t falloff_offset = 4002;
inline constexpr std::uint32_t falloff_floor = 5822;

// On the CPU, the rows of a tile that one window spans stay in the first-level cache.
inline constexpr std::int64_t bilateral_tile_width = 192;
inline constexpr std::int64_t bilateral_tile_height = 48;
// The narrow filter streams from the second level, and gains more from having little halo.
inline constexpr std::int64_t narrow_tile_width = 512;
inline constexpr std::int64_t narrow_tile_height = 64;
// The rows of medians that are made together, and so share the sorting of their input.
inline constexpr int median_group_rows = 8;

// These take pictures. The CPU's leave what is masked unspecified.
Raster median_cpu(const Raster& source, int size);
Raster median_gpu(gpu::Recorder& recorder, const Raster& source, int size);
Raster bilateral_cpu(const Raster& source, const BilateralWeights& weights);
Raster bilateral_gpu(gpu::Recorder& recorder, const Raster& source,
                     const BilateralWeights& weights);

/// Tiles [first, last) of bilateral_cpu() in narrow arithmetic, numbered row by row.
void bilateral_narrow_tiles(const Raster& source, const RasterView& result,
                            const BilateralWeights& weights, std::int64_t first, std::int64_t last);

}  // namespace windrow::detail
