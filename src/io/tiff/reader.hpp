#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>
#include <windrow/io.hpp>

#include "io/input_file.hpp"
#include "io/stored_samples.hpp"

namespace windrow::detail {

/// Pixels of every slice.
struct PixelWindow {
    std::int64_t left = 0;
    std::int64_t top = 0;
    std::int64_t width = 0;
    std::int64_t height = 0;
};

/// What a TIFF's directories say, for the bands and slices that the options ask for.
struct TiffDescription {
    /// Of the whole. It has no origins: only the rasters of read() do.
    RasterFormat format;
    StoredType stored;
    /// Whether read() gives masks: for a nodata value, a stored mask, or alpha that acts as one.
    bool has_mask = false;
    /// A tile, or a strip: what has to be decoded for any one of its pixels.
    std::int64_t block_width = 0;
    std::int64_t block_height = 0;
    bool has_compressed_strips = false;
    /// Why the samples are not yet the picture, as "a palette", or empty. Only decode_file()
    /// converts them. Of such a file, read() is good for the mask at most.
    std::string needs_conversion;
    bool can_give_mask = true;

    // As in DecodedFile.
    std::vector<std::byte> profile;
    std::int64_t frames = 1;
    Resolution resolution;
    std::vector<std::string> notes;
    std::vector<std::string> metadata;
    FileTags tags;  ///< Never null.
};

/// Reads any window of a TIFF, in little more memory than the window takes.
class TiffReader {
public:
    /// Reads only directories. Of the options it takes `bands`, `volume` and `spacing`: the limit
    /// on pixels is the caller's to check. The file must outlive it.
    TiffReader(const InputFile& file, const ReadOptions& options);
    TiffReader(const TiffReader&) = delete;
    TiffReader& operator=(const TiffReader&) = delete;
    ~TiffReader();

    [[nodiscard]] const TiffDescription& description() const;

    /// Decodes on all threads of `cpu`, and several threads may call it at once. No decoded block
    /// is kept, so read compressed strips in windows of the full width, from the top down. The
    /// first call on 64-bit samples goes through the whole file, so that all have the same origins.
    [[nodiscard]] Raster read(const Device& cpu, const PixelWindow& window) const;

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace windrow::detail
