#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include <windrow/io.hpp>

#include "io/tiff/georeference.hpp"

namespace windrow::detail {

class TiffHandle;

/// How a TIFF says which page is which slice and channel.
enum class StackKind { plain, imagej, ome };

/// What is said of one band, under GDAL's names and roles: its description, colour, scale, offset
/// and unit.
struct BandItem {
    int band = 0;
    std::string name;
    std::string role;
    std::string value;
};

/// What a file says about the place and meaning of its samples, for the TIFFs made from it.
struct TiffTags {
    /// Of the source. A result of another size covers the same ground.
    std::int64_t width = 0;
    std::int64_t height = 0;
    Georeference place{};
    std::optional<double> nodata{};
    StackKind stack = StackKind::plain;
    /// Along depth, height and width, if the file states a size for its pixels.
    std::optional<std::array<double, 3>> spacing{};
    std::string unit{};  ///< Of the spacing, as the file spells it.

    // These apply only to a result that has the source's samples.
    int bands = 0;
    bool starts_with_rgb = false;  ///< The first three of its plain bands are colours.
    std::vector<BandItem> band_items{};
    /// The samples are 64-bit floats, though they may be held without origins.
    bool is_wide = false;

    /// For labels, in which 0 is no region.
    [[nodiscard]] TiffTags of_labels() const;
    /// For a picture in 8-bit levels that only shows the samples.
    [[nodiscard]] TiffTags of_view() const;
};

Resolution read_resolution(const TiffHandle& tiff);

/// The place, nodata value and band items of the current directory.
TiffTags read_map_tags(const TiffHandle& tiff);
void write_map_tags(TiffHandle& tiff, const TiffTags& tags);

/// The bytes of the smallest file that states this place, for GDAL to read its coordinate system.
std::string geotiff_of_a_pixel(const Georeference& place);

}  // namespace windrow::detail
