#pragma once

#include <cstdint>
#include <vector>
#include <windrow/primitives.hpp>

#include "segment/band_map.hpp"

// From samples to a map of levels, and the passes between such maps.
namespace windrow::detail::segment {

/// A sample's level comes from one product of floats, which every device rounds alike, and which is
/// the same for the same values in any type.
struct BandScale {
    std::uint32_t low;  ///< The ordered_key() of a sample is clamped to these two.
    std::uint32_t high;
    float scale;  ///< From the difference to 1/float_level_steps of a level.
    /// For integers, the steps at `low`. For floats, what is added to each exponent first, so that
    /// a difference neither overflows nor is so small that a GPU may flush it.
    std::int32_t offset;
};
/// A float whose exponent is then below this counts as 0.
inline constexpr std::int32_t least_exponent = 64;

/// The bits of a float with `lift` added to its exponent.
constexpr std::uint32_t lifted(std::uint32_t bits, std::int32_t lift) {
    const auto exponent = static_cast<std::int32_t>((bits >> 23) & 0xff);
    return exponent == 0 || exponent + lift < least_exponent
               ? 0
               : bits + (static_cast<std::uint32_t>(lift) << 23);
}

struct BandMapParams {
    PerAxis size;    ///< Of the finer map, if there are two.
    PerAxis halved;  ///< 1 for each axis along which the coarser map is half as long.
    std::array<std::uint32_t, 2> threads;
    std::array<std::uint32_t, 2> bound;
    std::uint32_t bands;
    std::uint32_t masked;
    std::uint32_t first_coarse;  ///< The first pixel of the coarser map that is bound.
    std::uint32_t padding;
};

/// Stretches each band over its range in `given`, or if that is empty over its own. Floats have to
/// be finite either way.
BandMap convert(gpu::Recorder& recorder, const Raster& raster, std::vector<ValueRange> given);

/// The mean of each two pixels along every `halved` axis. It is masked only if they all are.
BandMap shrink(gpu::Recorder& recorder, const BandMap& fine, const PerAxis& halved);

/// As for colours, along three axes.
BandMap sharpen(gpu::Recorder& recorder, const BandMap& map);

/// The labels of a map that shrink() made of `fine`, for `fine`. Its masked pixels get 0.
Array enlarge(gpu::Recorder& recorder, const Array& labels, const BandMap& fine,
              const PerAxis& halved);

/// As for colours, with the rows of all slices. Waits.
std::vector<std::uint32_t> visible_bits(gpu::Recorder& recorder, const BandMap& map);

void convert_cpu(const Raster& raster, const std::vector<BandScale>& scales, const BandMap& map);
void shrink_cpu(const BandMap& fine, const PerAxis& halved, const BandMap& coarse);
void sharpen_cpu(const BandMap& map, const BandMap& sharp);
void enlarge_cpu(const Array& coarse, const BandMap& fine, const PerAxis& halved,
                 const Array& labels);
void visible_bits_cpu(const BandMap& map, const Array& bits);

}  // namespace windrow::detail::segment
