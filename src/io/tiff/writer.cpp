#include "io/tiff/writer.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "io/pending_file.hpp"
#include "io/tiff/encoder.hpp"
#include "io/tiff/handle.hpp"
#include "io/tiff/stack.hpp"

namespace windrow::detail {
namespace {

/// Offsets in a classic TIFF have 32 bits. This leaves room for its tables, and for noise to grow
/// as it is compressed.
constexpr double classic_tiff_bytes = 3.5e9;

constexpr std::int64_t strip_bytes = 256 << 10;

/// The samples that each thread compresses before all is written.
constexpr std::int64_t batch_bytes_per_thread = 4 << 20;

/// The source's tags, as far as they are true of this result.
TiffTags fitted_tags(TiffTags tags, const RasterFormat& format) {
    if (tags.bands != format.channels.count) {
        tags.band_items.clear();
        tags.starts_with_rgb = false;
    }
    tags.starts_with_rgb = tags.starts_with_rgb || format.channels.is_rgb();
    tags.is_wide = format.dtype == DType::f32 && (tags.is_wide || !format.origins.empty());
    const auto fits = [&tags]<class T>(T) { return Missing<T>(tags.nodata).value().has_value(); };
    if (!tags.is_wide && !with_value_type(format.dtype, fits)) {
        tags.nodata.reset();
    }
    if (tags.width > 0 && tags.height > 0) {
        const double across =
            static_cast<double>(tags.width) / static_cast<double>(format.extent.width);
        const double down =
            static_cast<double>(tags.height) / static_cast<double>(format.extent.height);
        tags.place = tags.place.with_pixels_scaled(across, down);
        if (tags.spacing) {
            (*tags.spacing)[1] *= down;
            (*tags.spacing)[2] *= across;
        }
    }
    if (format.extent.axes == 3 && (tags.spacing || format.spacing != RasterFormat{}.spacing)) {
        tags.spacing = format.spacing;
        tags.stack = tags.stack == StackKind::plain ? StackKind::imagej : tags.stack;
    }
    return tags;
}

}  // namespace

class TiffWriter::State {
public:
    State(Device cpu, const std::filesystem::path& path, const RasterFormat& format,
          const TiffWriteOptions& options)
        : cpu_(std::move(cpu)),
          name_(path.string()),
          format_(format),
          options_(options),
          tags_(fitted_tags(options.tags, format)),
          file_(path),
          tiff_(file_.descriptor(), is_big() ? "w8" : "w") {
        check(static_cast<bool>(tiff_));
        const int bands = format.channels.count;
        const bool is_stack = format.extent.axes == 3 || tags_.stack != StackKind::plain;
        const bool is_color = format.channels.has_alpha() || (tags_.starts_with_rgb && bands == 3);
        tiled_ = options.storage == TiffStorage::tiles && format.extent.axes == 2;
        if (tiled_ && bands > 1 && !is_color) {
            // Tiles come with all their bands, so those share a page, which is no stack.
            tags_.stack = StackKind::plain;
            if (const Resolution stated = resolution_of_spacing(tags_)) {
                options_.resolution = stated;
            }
        }
        const int held_bytes = static_cast<int>(size_of(format.dtype));
        encoding_ = {.type = {name_of(format.dtype)[0], tags_.is_wide ? 8 : held_bytes},
                     .samples = tags_.stack == StackKind::plain || is_color ? bands : 1,
                     .nodata = tags_.nodata,
                     // ImageJ expects the pages of a raw stack to have nothing between them.
                     .compresses = is_stack || options.storage != TiffStorage::plain_strips};
        // Few programs undo the prediction of floats, and labels gain nothing by it.
        encoding_.predicts = encoding_.compresses && held_bytes <= 2;
        const Extent& extent = format.extent;
        block_width_ = tiled_ ? tiff_tile_side : extent.width;
        block_height_ =
            tiled_ ? tiff_tile_side
                   : std::clamp<std::int64_t>(strip_bytes / block_row_bytes(), 1, extent.height);
        written_.resize(blocks_across() * ceil_div(extent.height, block_height_));
        start_page(true);
    }

    void write_blocks(std::int64_t left, std::int64_t top, const Raster& piece) {
        const Extent& extent = format_.extent;
        const std::int64_t right = left + piece.extent.width;
        const std::int64_t bottom = top + piece.extent.height;
        check_piece(piece);
        require(pages() == 1 && left >= 0 && top >= 0 && right <= extent.width &&
                    bottom <= extent.height && left % block_width_ == 0 &&
                    top % block_height_ == 0 &&
                    (right % block_width_ == 0 || right == extent.width) &&
                    (bottom % block_height_ == 0 || bottom == extent.height),
                name_, ": a piece must be whole tiles of one page");
        write_page_blocks(left, top, piece, 0);
    }

    void write_whole(const Raster& raster) {
        check_piece(raster);
        require(raster.extent == format_.extent, name_, ": the samples do not fit the image");
        for (std::int64_t page = 0; page < pages(); ++page) {
            if (page > 0) {
                finish_page();
                start_page(false);
            }
            write_page_blocks(0, 0, raster, page);
        }
    }

    void commit() {
        finish_page();
        if (!std::ranges::all_of(masks_, &std::string::empty)) {
            write_mask_page();
        }
        file_.commit();
    }

private:
    [[nodiscard]] bool is_big() const {
        const std::int64_t sample_bytes = tags_.is_wide ? 8 : size_of(format_.dtype);
        const Extent& extent = format_.extent;
        return static_cast<double>(round_up(extent.width, tiff_tile_side) * extent.rows()) *
                   static_cast<double>(format_.channels.count * sample_bytes) >
               classic_tiff_bytes;
    }
    [[nodiscard]] int channel_pages() const { return format_.channels.count / encoding_.samples; }
    [[nodiscard]] std::int64_t pages() const { return format_.extent.depth * channel_pages(); }
    [[nodiscard]] std::int64_t blocks_across() const {
        return ceil_div(format_.extent.width, block_width_);
    }
    [[nodiscard]] std::int64_t block_row_bytes() const {
        return block_width_ * encoding_.samples * encoding_.type.bytes;
    }

    void check(bool succeeded) {
        if (const std::string message = tiff_.take_message(); !succeeded) {
            fail(ErrorCode::io, name_, ": cannot write: ", message);
        }
    }

    void check_piece(const Raster& piece) const {
        require(piece.dtype == format_.dtype && piece.channels.count == format_.channels.count &&
                    piece.extent.depth == format_.extent.depth && piece.origins == format_.origins,
                name_, ": a piece must have the image's samples");
    }

    template <class... Values>
    void set(ttag_t tag, Values... values) {
        check(TIFFSetField(tiff_.get(), tag, values...) != 0);
    }

    void set_geometry() {
        set(TIFFTAG_IMAGEWIDTH, as_u32(format_.extent.width));
        set(TIFFTAG_IMAGELENGTH, as_u32(format_.extent.height));
        set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
        if (tiled_) {
            set(TIFFTAG_TILEWIDTH, as_u32(block_width_));
        }
        set(tiled_ ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, as_u32(block_height_));
    }

    void set_resolution() {
        const Resolution& resolution = options_.resolution;
        const bool in_own_unit = tags_.stack == StackKind::imagej && tags_.spacing;
        set(TIFFTAG_RESOLUTIONUNIT, resolution && !in_own_unit ? RESUNIT_INCH : RESUNIT_NONE);
        if (in_own_unit) {
            set(TIFFTAG_XRESOLUTION, 1 / (*tags_.spacing)[2]);
            set(TIFFTAG_YRESOLUTION, 1 / (*tags_.spacing)[1]);
        } else {
            set(TIFFTAG_XRESOLUTION, resolution ? resolution.x : 1.0);
            set(TIFFTAG_YRESOLUTION, resolution ? resolution.y : 1.0);
        }
    }

    void start_page(bool is_first) {
        set_geometry();
        set_resolution();
        const StoredType type = encoding_.type;
        const int integer = type.kind == 'i' ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
        const bool is_rgb = tags_.starts_with_rgb && encoding_.samples >= 3;
        set(TIFFTAG_SAMPLESPERPIXEL, encoding_.samples);
        set(TIFFTAG_BITSPERSAMPLE, 8 * type.bytes);
        set(TIFFTAG_SAMPLEFORMAT, type.kind == 'f' ? SAMPLEFORMAT_IEEEFP : integer);
        set(TIFFTAG_PHOTOMETRIC, is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
        if (const int extras = encoding_.samples - (is_rgb ? 3 : 1); extras > 0) {
            const std::vector<std::uint16_t> kinds(extras, format_.channels.has_alpha()
                                                               ? EXTRASAMPLE_UNASSALPHA
                                                               : EXTRASAMPLE_UNSPECIFIED);
            set(TIFFTAG_EXTRASAMPLES, extras, kinds.data());
        }
        set(TIFFTAG_COMPRESSION,
            encoding_.compresses ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE);
        if (encoding_.predicts) {
            set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
        }
        if (!is_first) {
            return;
        }
        if (!options_.profile.empty()) {
            set(TIFFTAG_ICCPROFILE, as_u32(std::ssize(options_.profile)), options_.profile.data());
        }
        tiff_.set(TIFFTAG_IMAGEDESCRIPTION,
                  stack_description(format_, type, encoding_.samples, tags_));
        write_map_tags(tiff_, tags_);
    }

    void finish_page() {
        require(std::ranges::count(written_, false) == 0, name_, ": some pixels were not written");
        written_.assign(written_.size(), false);
        check(TIFFWriteDirectory(tiff_.get()) != 0);
    }

    void put(std::int64_t block, std::string& bytes) {
        const auto write = tiled_ ? TIFFWriteRawTile : TIFFWriteRawStrip;
        check(write(tiff_.get(), as_u32(block), bytes.data(), std::ssize(bytes)) ==
              std::ssize(bytes));
    }

    /// `piece` has all slices and bands, and its corner is at (`left`, `top`).
    void write_page_blocks(std::int64_t left, std::int64_t top, const Raster& piece,
                           std::int64_t page) {
        const Extent& extent = piece.extent;
        const std::int64_t across = ceil_div(extent.width, block_width_);
        const std::int64_t count = across * ceil_div(extent.height, block_height_);
        const auto source_of = [&](std::int64_t i) {
            const std::int64_t x = i % across * block_width_;
            const std::int64_t y = i / across * block_height_;
            const std::int64_t rows = std::min(block_height_, extent.height - y);
            return BlockSource{&piece,
                               {x, (page / channel_pages() * extent.height) + y,
                                std::min(block_width_, extent.width - x), rows},
                               static_cast<int>(page % channel_pages()),
                               block_width_,
                               tiled_ ? block_height_ : rows};
        };
        // A page after each of a stack's would confuse the programs that read stacks.
        const bool keeps_mask = piece.mask && !tags_.nodata && pages() == 1;
        if (keeps_mask) {
            masks_.resize(written_.size());
        }
        const std::int64_t batch =
            cpu::thread_count(cpu_) *
            ceil_div(batch_bytes_per_thread, block_row_bytes() * block_height_);
        const auto block_of = [&](std::int64_t i) {
            return (((top / block_height_) + (i / across)) * blocks_across()) +
                   (left / block_width_) + (i % across);
        };
        for (std::int64_t first = 0; first < count; first += batch) {
            std::vector<std::string> encoded(std::min(batch, count - first));
            cpu::parallel_for(
                cpu_, std::ssize(encoded), 1, [&](std::int64_t begin, std::int64_t end) {
                    for (std::int64_t i = begin; i < end; ++i) {
                        encoded[i] = encode_block(encoding_, source_of(first + i));
                        if (keeps_mask) {
                            masks_[block_of(first + i)] = encode_mask(source_of(first + i));
                        }
                    }
                });
            for (std::int64_t i = 0; i < std::ssize(encoded); ++i) {
                const std::int64_t block = block_of(first + i);
                require(!written_[block], name_, ": a tile was written twice");
                written_[block] = true;
                put(block, encoded[i]);
            }
        }
    }

    void write_mask_page() {
        set_geometry();
        set(TIFFTAG_SUBFILETYPE, FILETYPE_MASK);
        set(TIFFTAG_SAMPLESPERPIXEL, 1);
        set(TIFFTAG_BITSPERSAMPLE, 1);
        set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MASK);
        set(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
        std::string all_set = encode_full_mask(cpu_, block_width_, block_height_);
        for (std::int64_t block = 0; block < std::ssize(masks_); ++block) {
            put(block, masks_[block].empty() ? all_set : masks_[block]);
        }
        check(TIFFWriteDirectory(tiff_.get()) != 0);
    }

    Device cpu_;
    std::string name_;
    RasterFormat format_;
    TiffWriteOptions options_;
    TiffTags tags_;
    PendingFile file_;
    TiffHandle tiff_;
    bool tiled_ = true;
    BlockEncoding encoding_;
    std::int64_t block_width_ = 0;
    std::int64_t block_height_ = 0;
    std::vector<bool> written_;       ///< For each block of the page.
    std::vector<std::string> masks_;  ///< Likewise, or none. They take a bit a pixel at most.
};

TiffWriter::TiffWriter(const Device& cpu, const std::filesystem::path& path,
                       const RasterFormat& format, const TiffWriteOptions& options)
    : state_(std::make_unique<State>(cpu, path, format, options)) {}

TiffWriter::~TiffWriter() = default;

void TiffWriter::write_tiles(std::int64_t left, std::int64_t top, const Raster& piece) {
    state_->write_blocks(left, top, piece);
}

void TiffWriter::write_whole(const Raster& raster) { state_->write_whole(raster); }

void TiffWriter::commit() { state_->commit(); }

}  // namespace windrow::detail
