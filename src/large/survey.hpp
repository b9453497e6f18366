#pragma once

#include <cstdint>
#include <vector>
#include <windrow/image.hpp>
#include <windrow/primitives.hpp>

namespace windrow::detail::large {

/// What operations adapt to, of the pixels that are neither masked nor transparent. Those of an
/// image's blocks add up to that of the whole, so that every block is treated alike.
struct Survey {
    std::int64_t area = 0;
    /// The least and greatest finite sample of each channel but alpha, in the caller's units. Low
    /// is above high where there is none.
    std::vector<ValueRange> extremes;
    bool all_finite = true;
    bool fits_8_bits = true;  ///< Of a picture: whether it is an 8-bit one, whatever its type.

    void add(const Survey& other);

    /// The least range that holds all the extremes.
    [[nodiscard]] ValueRange hull() const;
    /// A range for each channel but alpha, as superpixels would find it for the whole image.
    [[nodiscard]] std::vector<ValueRange> ranges(const RasterFormat& format) const;
    /// The same as to_levels() would, or none if the samples suit their type.
    [[nodiscard]] std::vector<ValueRange> unusual_ranges(const RasterFormat& format) const;
};

/// Of an image on a CPU device.
Survey survey_of(const Image& image);

}  // namespace windrow::detail::large
