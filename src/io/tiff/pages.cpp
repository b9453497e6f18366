#include "io/tiff/pages.hpp"

#include <bit>

#include "core/arithmetic.hpp"
#include "core/interrupt.hpp"

namespace windrow::detail {

StoredType PageSamples::type() const {
    const char integer = format == SAMPLEFORMAT_INT ? 'i' : 'u';
    return {format == SAMPLEFORMAT_IEEEFP ? 'f' : integer,
            static_cast<int>(std::bit_ceil(as_u32(ceil_div(bits, 8))))};
}

bool PageSamples::is_readable() const {
    if (format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID) {
        // Writers disagree on the order of bytes in deeper packed samples.
        return (bits >= 1 && bits <= 16) || bits == 32 || bits == 64;
    }
    const bool is_signed =
        format == SAMPLEFORMAT_INT || (format == SAMPLEFORMAT_IEEEFP && bits > 8);
    return is_signed && !is_packed() && bits <= 64;
}

std::int64_t TiffPage::block_row_bytes() const {
    return ceil_div(block_width * block_samples() * samples.bits, 8);
}

TiffPage current_page(const TiffHandle& tiff) {
    const auto wide = [&tiff](ttag_t tag) { return std::int64_t{tiff.field<std::uint32_t>(tag)}; };
    const auto narrow = [&tiff](ttag_t tag) { return int{tiff.field<std::uint16_t>(tag)}; };
    TiffPage page;
    page.directory = TIFFCurrentDirOffset(tiff.get());
    page.samples = {wide(TIFFTAG_IMAGEWIDTH), wide(TIFFTAG_IMAGELENGTH),
                    narrow(TIFFTAG_SAMPLESPERPIXEL), narrow(TIFFTAG_BITSPERSAMPLE),
                    narrow(TIFFTAG_SAMPLEFORMAT)};
    page.depth = std::max<std::int64_t>(wide(TIFFTAG_IMAGEDEPTH), 1);
    if (std::uint16_t stated = 0; TIFFGetField(tiff.get(), TIFFTAG_PHOTOMETRIC, &stated) != 0) {
        page.photometric = stated;
    }
    page.compression = narrow(TIFFTAG_COMPRESSION);
    page.planar = narrow(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE && page.samples.count > 1;
    page.tiled = TIFFIsTiled(tiff.get()) != 0;
    page.is_raw = page.compression == COMPRESSION_NONE && !page.samples.is_packed() &&
                  narrow(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
    page.block_width = page.tiled ? wide(TIFFTAG_TILEWIDTH) : page.samples.width;
    page.block_height = page.tiled ? wide(TIFFTAG_TILELENGTH)
                                   : std::min(wide(TIFFTAG_ROWSPERSTRIP), page.samples.height);
    page.block_depth = page.tiled ? std::max<std::int64_t>(wide(TIFFTAG_TILEDEPTH), 1) : 1;
    return page;
}

TiffPages list_pages(TiffHandle& tiff) {
    TiffPages pages{{current_page(tiff)}, {std::nullopt}};
    while (TIFFLastDirectory(tiff.get()) == 0) {
        poll_interrupt();
        if (TIFFReadDirectory(tiff.get()) == 0) {
            pages.is_cut_short = true;
            break;
        }
        const auto kind = tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE);
        if ((kind & FILETYPE_REDUCEDIMAGE) != 0) {
            continue;
        }
        const TiffPage page = current_page(tiff);
        const PageSamples& last = pages.pictures.back().samples;
        if ((kind & FILETYPE_MASK) == 0) {
            pages.pictures.push_back(page);
            pages.masks.emplace_back();
        } else if (page.samples.width == last.width && page.samples.height == last.height) {
            pages.masks.back() = page;
        }
    }
    return pages;
}

}  // namespace windrow::detail
