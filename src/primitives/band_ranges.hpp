#pragma once

#include <optional>
#include <string_view>
#include <vector>
#include <windrow/primitives.hpp>
#include <windrow/raster.hpp>

#include "gpu/recorder.hpp"

// How bands are scaled: each from its own range, which the caller gives or else is that of its
// finite samples in the mask. Ranges here are those of the samples as they are held, which is less
// Raster::origins. A picture's channels, alpha too, are taken for bands.
namespace windrow::detail {

/// u32 (2 * bands + 1), without a wait: for each band, ~ordered_key() of its least sample and
/// ordered_key() of its greatest, or two zeros if it has none. The last is 1 if a sample in the
/// mask is not finite, and otherwise 0.
Array band_keys(gpu::Recorder& recorder, const Raster& raster);

struct BandSurvey {
    /// Each band's least and greatest sample, which may be equal. Empty if a band has none.
    std::vector<std::optional<ValueRange>> extremes;
    /// The same, but never empty and with low below high: a flat band's starts at its value.
    std::vector<ValueRange> ranges;
    bool all_finite = true;
};

/// From a band's extremes, to its entry in BandSurvey::ranges.
ValueRange scaling_range(ValueRange range);

/// Reads band_keys(), and so waits.
BandSurvey survey_bands(gpu::Recorder& recorder, const Raster& raster);

/// Its ranges for each channel but alpha. Throws if a sample in the mask is not finite.
std::vector<ValueRange> finite_ranges(gpu::Recorder& recorder, const Raster& raster);

/// Checks the options `range` and `band_ranges`. Gives a range for each channel but alpha, or none
/// if the caller gave neither.
std::vector<ValueRange> given_ranges(std::string_view operation, const RasterFormat& format,
                                     const std::optional<ValueRange>& range,
                                     const std::vector<ValueRange>& band_ranges);

/// given_ranges(), or else those of survey_bands().
std::vector<ValueRange> ranges_of(gpu::Recorder& recorder, const Raster& raster,
                                  const std::optional<ValueRange>& range,
                                  const std::vector<ValueRange>& band_ranges);

/// Ranges of held samples, in the caller's units.
std::vector<ValueRange> with_origins(const RasterFormat& format, std::vector<ValueRange> ranges);

/// The twin of band_ranges.wgsl.
Array band_keys_cpu(const Raster& raster);

}  // namespace windrow::detail
