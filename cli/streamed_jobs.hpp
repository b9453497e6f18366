#pragma once

#include <optional>
#include <windrow/filters.hpp>
#include <windrow/regions.hpp>

#include "large/objects.hpp"
#include "streamed_regions.hpp"

// What `denoise`, `segment` and `objects` do with a Stream.
namespace windrow::cli {

/// Gives exactly what denoise() would. Returns unusual_range() of a picture, if no range is given.
std::optional<ValueRange> stream_denoised(const Stream& stream, DenoiseOptions options);

struct StreamedSegmenting {
    SuperpixelsOptions options;
    std::optional<SlicOptions> slic;  ///< In place of the adaptive method.
    std::optional<DenoiseOptions> denoise;
    RegionFlags flags;
};

void stream_superpixels(const Stream& stream, const StreamedSegmenting& how);

detail::large::CountedObjects stream_objects(const Stream& stream,
                                             const detail::ObjectOptions& options,
                                             const RegionFlags& flags);

}  // namespace windrow::cli
