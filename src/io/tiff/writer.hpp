#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>
#include <windrow/io.hpp>

#include "io/tiff/tags.hpp"

namespace windrow::detail {

inline constexpr std::int64_t tiff_tile_side = 256;

enum class TiffStorage {
    tiles,         ///< Compressed.
    strips,        ///< Compressed. Stacks always have these, since ImageJ reads no tiles.
    plain_strips,  ///< Not compressed.
};

struct TiffWriteOptions {
    std::vector<std::byte> profile{};
    Resolution resolution{};
    /// The source's, or their of_labels() or of_view(). They are fitted to the size written.
    TiffTags tags{};
    TiffStorage storage = TiffStorage::tiles;
};

/// Writes a TIFF piece by piece, and compresses on all threads of `cpu`. It is a BigTIFF if it
/// might pass 4 GB, and it appears only on commit(). The pieces are on a CPU. Where their masks
/// leave a pixel out, it gets the nodata value, or without one the file gets a mask.
class TiffWriter {
public:
    /// `format` is that of the whole, with the pieces' origins.
    TiffWriter(const Device& cpu, const std::filesystem::path& path, const RasterFormat& format,
               const TiffWriteOptions& options);
    TiffWriter(const TiffWriter&) = delete;
    TiffWriter& operator=(const TiffWriter&) = delete;
    ~TiffWriter();

    /// Whole tiles of a 2-D image, in any order: the piece starts on multiples of tiff_tile_side,
    /// and ends on them or at the image's edge. The order of calls is that of the file's bytes.
    void write_tiles(std::int64_t left, std::int64_t top, const Raster& piece);

    /// Or all of an image or volume.
    void write_whole(const Raster& raster);

    /// Throws unless every pixel has been written.
    void commit();

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace windrow::detail
