#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/rasters.hpp"
#include "gpu/recorder.hpp"

// The median and bilateral filters of plain bands and volumes, of any type and number of bands.
namespace windrow::detail {

/// A weight is 2^-t, where t is the tap's `octaves` plus the square of each band's scaled
/// difference.
///
/// This is float arithmetic, of nothing but sums and products that are each rounded by themselves.
/// So it is the same bytes on every device, as long as no compiler fuses or reorders them.
struct BandWeights {
    struct Tap {
        std::array<std::int32_t, 3> offset;  ///< Along depth, height and width.
        float octaves;
    };
    struct Scale {
        float gain;  ///< From a difference to a scaled one.
        float inverse;
    };

    std::vector<Tap> taps;  ///< Those that can have a weight, in the order of the sums.
    std::array<std::int32_t, 3> reach{};  ///< Their greatest offsets.
    std::vector<Scale> scales;            ///< For each band.
};

// Shared by the shader and its twin.
/// From this t on, a weight is zero.
inline constexpr int weightless_octaves = 30;
/// Scaled differences stop here, where they have no weight, so that no product is infinite.
inline constexpr int max_band_difference = 8;
/// With a last term of 1, a polynomial within 3e-6 of 2^x from -0.5 to 0.5.
inline constexpr std::array power_terms{0.009582856F, 0.05590644F, 0.24024099F, 0.6931242F};
/// Less a float's bits, this is its reciprocal to 12%. Each of Newton's steps squares that error.
inline constexpr std::uint32_t reciprocal_seed = 0x7ef311c7;
inline constexpr int reciprocal_steps = 3;
/// A smaller mean of scaled differences is none. A GPU may have lost it to underflow.
inline constexpr float least_mean = 0x1p-60F;

/// It leaves what is masked unspecified.
Raster band_median_cpu(const Raster& source, int size);
Raster band_median_gpu(gpu::Recorder& recorder, const Raster& source, int size);
Raster band_bilateral_cpu(const Raster& source, const BandWeights& weights);
Raster band_bilateral_gpu(gpu::Recorder& recorder, const Raster& source,
                          const BandWeights& weights);

}  // namespace windrow::detail
