#pragma once

#include <cstdint>
#include <optional>
#include <windrow/superpixels.hpp>

namespace windrow::detail::segment {

/// What superpixels need to know of an image that is segmented in parts. Those of the parts add up
/// to that of the whole.
struct Survey {
    std::int64_t area = 0;  ///< The pixels that are neither masked nor transparent.
    /// Their least and greatest colour sample, which unlike value_range()'s may be equal. None if
    /// there are no such pixels, or a sample is not finite.
    std::optional<ValueRange> range;
};

/// Of an image on a CPU device. The mask is as in SuperpixelsOptions.
Survey survey_part(const Image& image, const Array& mask);

}  // namespace windrow::detail::segment
