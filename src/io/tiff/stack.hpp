#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include <windrow/raster.hpp>

#include "io/stored_samples.hpp"
#include "io/tiff/tags.hpp"

// What ImageJ, the Open Microscopy Environment and tifffile say in a TIFF's description.
namespace windrow::detail {

/// libtiff reads no more directories.
inline constexpr std::int64_t max_tiff_pages = 1 << 20;

/// Which page holds which slice, channel and time.
struct Stack {
    StackKind kind = StackKind::plain;
    std::int64_t channels = 1;  ///< Those that have pages of their own.
    std::int64_t slices = 1;
    std::int64_t times = 1;
    /// Channels run fastest here, and times slowest. A plane that is in another file has -1.
    std::vector<std::int64_t> pages{};
    std::int64_t series = 1;  ///< Separate images, of which this is the first.
    std::optional<std::array<double, 3>> spacing{};
    bool lacks_slice_spacing = false;
    std::string unit{};
    std::vector<std::string> channel_names{};
    /// Why the pages are not known to be the slices of one volume, or empty.
    std::string doubt{};

    static Stack of_pages(std::int64_t count);
};

/// `samples` are those of a pixel in the first page, and `per_unit` is its resolution across and
/// down, as stored. The result may name pages that the file does not have.
Stack described_stack(std::string_view description, std::int64_t pages, int samples,
                      std::array<double, 2> per_unit);

/// Nothing, unless the spacing is in a known unit of length.
Resolution resolution_of_spacing(const TiffTags& tags);

/// For a stack of `tags.stack`'s kind, whose pages have `samples` in a pixel.
std::string stack_description(const RasterFormat& format, StoredType type, int samples,
                              const TiffTags& tags);

}  // namespace windrow::detail
