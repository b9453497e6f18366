#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/stored_samples.hpp"
#include "io/tiff/handle.hpp"

namespace windrow::detail {

/// What all the pages of a stack must share.
struct PageSamples {
    std::int64_t width = 0;
    std::int64_t height = 0;
    int count = 1;  ///< In a pixel.
    int bits = 8;
    int format = SAMPLEFORMAT_UINT;

    /// Depths such as 1 and 12 are unpacked to whole bytes.
    [[nodiscard]] StoredType type() const;
    [[nodiscard]] bool is_packed() const { return bits != 8 * type().bytes; }
    [[nodiscard]] bool is_readable() const;

    friend bool operator==(const PageSamples&, const PageSamples&) = default;
};

/// How one directory stores its pixels. A block is a tile or a strip.
struct TiffPage {
    std::uint64_t directory = 0;
    PageSamples samples;
    /// The slices of SGI's volumes, which one directory holds together.
    std::int64_t depth = 1;
    int photometric = PHOTOMETRIC_MINISBLACK;
    int compression = COMPRESSION_NONE;
    bool planar = false;
    bool tiled = false;
    /// Any pixel can be read from its place in the file.
    bool is_raw = false;
    std::int64_t block_width = 0;
    std::int64_t block_height = 0;
    std::int64_t block_depth = 1;

    [[nodiscard]] int block_samples() const { return planar ? 1 : samples.count; }
    [[nodiscard]] std::int64_t block_row_bytes() const;
    /// libtiff turns it into RGB.
    [[nodiscard]] bool is_ycbcr_jpeg() const {
        return photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG && !planar;
    }
};

/// The pictures of a file, without its overviews.
struct TiffPages {
    std::vector<TiffPage> pictures;
    std::vector<std::optional<TiffPage>> masks;  ///< One for each picture.
    bool is_cut_short = false;                   ///< The chain of directories is broken.
};

TiffPage current_page(const TiffHandle& tiff);

/// From the first directory, which `tiff` is at, and which counts as a picture whatever it is.
TiffPages list_pages(TiffHandle& tiff);

}  // namespace windrow::detail
