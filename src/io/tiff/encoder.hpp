#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <windrow/raster.hpp>

#include "io/stored_samples.hpp"
#include "io/tiff/reader.hpp"

namespace windrow::detail {

/// How a writer stores its tiles or strips.
struct BlockEncoding {
    StoredType type;
    int samples = 1;  ///< In a pixel of a page.
    std::optional<double> nodata{};
    bool compresses = true;
    /// Samples are stored as differences from their left neighbours.
    bool predicts = false;
};

/// Pixels of a raster on a CPU, whose slices count as further rows, in a block that may be larger.
struct BlockSource {
    const Raster* raster = nullptr;
    PixelWindow pixels;
    int first_band = 0;
    std::int64_t block_width = 0;
    std::int64_t block_height = 0;
};

/// The bytes in the file. Pixels that the raster's mask leaves out get nodata, and one that is not
/// left out but would be read as nodata is moved to the next value.
std::string encode_block(const BlockEncoding& encoding, const BlockSource& source);

/// The raster's mask as compressed bits, or nothing if it leaves out none of these pixels.
std::string encode_mask(const BlockSource& source);

/// What stands for that nothing, in a file that needs a mask elsewhere.
std::string encode_full_mask(const Device& cpu, std::int64_t block_width,
                             std::int64_t block_height);

}  // namespace windrow::detail
