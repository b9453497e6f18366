#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <span>
#include <vector>

#include "io/input_file.hpp"
#include "io/tiff/pages.hpp"
#include "io/tiff/reader.hpp"

namespace windrow::detail {

/// One slice of a page.
struct TiffPlane {
    const TiffPage* page = nullptr;
    std::int64_t slice = 0;
    /// ImageJ describes only the first page of a large stack. The rest follow it in the file.
    std::int64_t pages_after = 0;
};

/// Which sample of a page's pixel becomes which band of the result's.
struct BandRoute {
    int sample = 0;
    int band = 0;
};

/// Interleaved samples of the page's type, for the pixels of a window.
struct SampleTarget {
    std::byte* data = nullptr;
    std::int64_t row_stride = 0;
    int bands = 1;
    /// The bytes of the sample that stands where a sparse file has no block. Empty for zeros.
    std::span<const std::byte> filler{};
};

/// Decodes the blocks of a file's pages, on any number of threads at once.
class TiffDecoder {
public:
    explicit TiffDecoder(const InputFile& file);
    TiffDecoder(const TiffDecoder&) = delete;
    TiffDecoder& operator=(const TiffDecoder&) = delete;
    ~TiffDecoder();

    /// Throws unless decode() can take the page.
    void check(const TiffPage& page) const;

    void decode(const TiffPlane& plane, std::span<const BandRoute> routes,
                const PixelWindow& window, const SampleTarget& target);

private:
    class Cursor;

    /// A list of one cursor: if possible one that is in this block, or else on this page.
    std::list<Cursor> take_cursor(const TiffPage& page, std::uint32_t block);

    const InputFile& file_;
    std::mutex mutex_;
    std::list<Cursor> idle_;
};

}  // namespace windrow::detail
