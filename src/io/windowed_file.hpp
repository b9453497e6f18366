#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <windrow/io.hpp>

#include "io/read_image.hpp"
#include "large/lattice.hpp"

namespace windrow::detail {

/// A file of which any part can be read without the rest: a TIFF, or a whole-slide image.
class WindowedFile {
public:
    WindowedFile() = default;
    WindowedFile(const WindowedFile&) = delete;
    WindowedFile& operator=(const WindowedFile&) = delete;
    virtual ~WindowedFile() = default;

    /// Either all parts have a mask, or none.
    [[nodiscard]] virtual Raster read(const Device& cpu, const large::Box& part) const = 0;

    /// Of the whole. It has no origins: only the rasters of read() do.
    RasterFormat format;
    /// All but the image.
    DecodedFile header;
    /// Why read() does not give the picture, as "it has a palette", or empty.
    std::string obstacle;
    /// Whether any part costs as much as its whole rows, and those before them.
    bool is_sequential = false;
};

/// Null for any other kind of file, and for a volume. The file must outlive it. It reads no
/// samples, and the limit on pixels is the caller's to check.
std::unique_ptr<WindowedFile> open_windowed(const InputFile& file, const ReadOptions& options);

/// decode_file() of a whole-slide image, or nothing if this is none.
std::optional<DecodedFile> decode_slide(const Device& cpu, const InputFile& file,
                                        const ReadOptions& options, const SizeHook& on_size);

/// Whether its name is that of a whole-slide image.
bool is_named_as_slide(const std::filesystem::path& path);

}  // namespace windrow::detail
