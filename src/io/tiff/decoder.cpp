#include "io/tiff/decoder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>

#include "core/arithmetic.hpp"
#include "core/interrupt.hpp"

namespace windrow::detail {
namespace {

/// A larger strip is decoded a row at a time. That is not possible for a tile, so those have a
/// limit.
constexpr std::int64_t max_whole_strip_bytes = 4 << 20;
constexpr std::int64_t max_tile_bytes = 1 << 30;

/// Enough for a place in each band's strip.
constexpr std::size_t max_idle_cursors = max_file_bands;

/// The part of a block that a window needs, counted from the block's corner.
struct BlockPart {
    std::uint32_t index = 0;
    std::int64_t first_row = 0;  ///< The block's, in the page.
    int sample = 0;              ///< Its plane, if they are separate.
    PixelWindow pixels;
};

/// The bits of a sample run from the highest down, in a file of either byte order.
void unpack(const std::byte* row, std::int64_t first, std::int64_t count, int bits,
            std::byte* samples) {
    for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t begin = (first + i) * bits;
        const std::int64_t end = ceil_div(begin + bits, 8);
        std::uint32_t word = 0;
        for (std::int64_t byte = begin / 8; byte < end; ++byte) {
            word = (word << 8) | std::to_integer<std::uint32_t>(row[byte]);
        }
        const auto value =
            static_cast<std::uint16_t>((word >> ((8 * end) - begin - bits)) & ((1U << bits) - 1));
        if (bits <= 8) {
            samples[i] = static_cast<std::byte>(value);
        } else {
            std::memcpy(samples + (2 * i), &value, 2);
        }
    }
}

template <std::int64_t Bytes>
void copy_each(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step,
               std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) {
        std::memcpy(to + (i * to_step * Bytes), from + (i * from_step * Bytes), Bytes);
    }
}

/// Puts rows of a block's pixels in their place in a target.
class Router {
public:
    Router(const TiffPage& page, std::span<const BandRoute> routes, const SampleTarget& target)
        : routes_(routes),
          target_(target),
          bytes_(page.samples.type().bytes),
          samples_(page.block_samples()),
          planar_(page.planar),
          is_copy_(samples_ == target.bands && std::ssize(routes) == samples_ &&
                   std::ranges::all_of(routes, [&](BandRoute route) {
                       return planar_ || route.sample == route.band;
                   })) {}

    /// Without `from`, the pixels are those of a missing block.
    void put(const std::byte* from, std::int64_t x, std::int64_t y, std::int64_t pixels) const {
        std::byte* const to =
            target_.data + (y * target_.row_stride) + (x * target_.bands * bytes_);
        if (from != nullptr && is_copy_) {
            std::memcpy(to, from, pixels * samples_ * bytes_);
            return;
        }
        static constexpr std::array<std::byte, 8> zero{};
        const std::byte* const filler =
            target_.filler.empty() ? zero.data() : target_.filler.data();
        const auto copy = std::array{copy_each<1>, copy_each<2>, copy_each<4>,
                                     copy_each<8>}[std::countr_zero(as_u32(bytes_))];
        for (const auto [sample, band] : routes_) {
            if (from == nullptr) {
                copy(filler, 0, to + (band * bytes_), target_.bands, pixels);
            } else {
                copy(from + (planar_ ? 0 : sample * bytes_), samples_, to + (band * bytes_),
                     target_.bands, pixels);
            }
        }
    }

private:
    std::span<const BandRoute> routes_;
    SampleTarget target_;
    std::int64_t bytes_;
    int samples_;
    bool planar_;
    bool is_copy_;
};

/// Memory that is not touched until it is used, since a header may claim any size.
class Scratch {
public:
    std::byte* reserve(std::int64_t bytes) {
        if (bytes > size_) {
            data_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
            size_ = bytes;
        }
        return data_.get();
    }

private:
    std::unique_ptr<std::byte[]> data_;
    std::int64_t size_ = 0;
};

}  // namespace

/// One thread's way into the file. Between calls it may stay part of the way through a strip.
class TiffDecoder::Cursor {
public:
    explicit Cursor(const InputFile& file) : file_(file), tiff_(file) {}

    [[nodiscard]] bool is_on(const TiffPage& page) const { return page_ == &page; }
    [[nodiscard]] bool is_in_a_strip() const { return next_row_ > 0; }
    [[nodiscard]] bool is_in(const TiffPage& page, std::uint32_t block) const {
        return is_on(page) && is_in_a_strip() && strip_ == block;
    }

    /// Calls take(row, samples) for each row of the part, with null samples for a missing block.
    template <class Take>
    void decode(const TiffPlane& plane, const BlockPart& part, const Take& take) {
        turn_to(*plane.page);
        tiff_.take_message();
        int failed = 0;
        int failed_too = 0;
        const std::uint64_t offset = TIFFGetStrileOffsetWithErr(tiff_.get(), part.index, &failed);
        const std::uint64_t bytes =
            TIFFGetStrileByteCountWithErr(tiff_.get(), part.index, &failed_too);
        const auto size = static_cast<std::uint64_t>(file_.size());
        check(failed == 0 && failed_too == 0 && (offset == 0) == (bytes == 0), part);
        // Some writers count a plain last strip as a full one.
        const bool may_be_short = page_->is_raw && !page_->tiled;
        if (offset >= size || (!may_be_short && bytes > size - offset)) {
            cut_short();
        }
        const std::int64_t rows_before = plane.slice % page_->block_depth * page_->block_height;
        if (bytes == 0) {
            for (std::int64_t y = 0; y < part.pixels.height; ++y) {
                take(y, nullptr);
            }
        } else if (page_->is_raw) {
            const PageSamples& all = page_->samples;
            const std::int64_t rows = rows_before + part.pixels.top + part.pixels.height;
            check(bytes / page_->block_row_bytes() >= static_cast<std::uint64_t>(rows), part);
            read_raw(static_cast<std::int64_t>(offset) + (rows_before * page_->block_row_bytes()) +
                         (plane.pages_after * all.width * all.height * all.count * all.bits / 8),
                     part.pixels, take);
        } else if (page_->tiled ||
                   page_->block_row_bytes() <= max_whole_strip_bytes / page_->block_height) {
            decode_whole(part, rows_before, take);
        } else {
            decode_rows(part, take);
        }
    }

private:
    void turn_to(const TiffPage& page) {
        if (is_on(page)) {
            return;
        }
        if (TIFFCurrentDirOffset(tiff_.get()) != page.directory &&
            TIFFSetSubDirectory(tiff_.get(), page.directory) == 0) {
            file_.fail(ErrorCode::io, "damaged TIFF: a directory cannot be read");
        }
        if (page.is_ycbcr_jpeg()) {
            TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        }
        page_ = &page;
        next_row_ = 0;
    }

    /// Some decoders make up pixels for damaged data, and only warn.
    void check(bool succeeded, const BlockPart& part) {
        if (const std::string message = tiff_.take_message(); !succeeded || !message.empty()) {
            file_.fail(ErrorCode::io, "damaged TIFF: ", page_->tiled ? "tile " : "strip ",
                       part.index, " cannot be decoded", message.empty() ? "" : ": ", message);
        }
    }

    [[noreturn]] void cut_short() const {
        file_.fail(ErrorCode::io, "damaged TIFF: the file is cut short");
    }

    template <class Take>
    void read_raw(std::int64_t offset, const PixelWindow& pixels, const Take& take) {
        const int sample_bytes = page_->samples.type().bytes;
        const std::int64_t pixel_bytes = std::int64_t{page_->block_samples()} * sample_bytes;
        const std::int64_t stride = page_->block_row_bytes();
        const std::int64_t needed = pixels.width * pixel_bytes;
        const std::int64_t together = needed > stride / 4 ? ceil_div(1 << 16, stride) : 1;
        for (std::int64_t top = 0; top < pixels.height; top += together) {
            const std::int64_t rows = std::min(together, pixels.height - top);
            const std::int64_t count = ((rows - 1) * stride) + needed;
            std::string read = file_.read(
                offset + ((pixels.top + top) * stride) + (pixels.left * pixel_bytes), count);
            if (std::ssize(read) < count) {
                cut_short();
            }
            const std::span bytes = std::as_writable_bytes(std::span(read));
            if (TIFFIsByteSwapped(tiff_.get()) != 0) {
                reverse_bytes(bytes, sample_bytes);
            }
            for (std::int64_t y = 0; y < rows; ++y) {
                take(top + y, &bytes[y * stride]);
            }
        }
    }

    /// The window's samples in a row of the block.
    const std::byte* samples_in(const std::byte* row, const PixelWindow& pixels) {
        const PageSamples& all = page_->samples;
        const std::int64_t first = pixels.left * page_->block_samples();
        if (!all.is_packed()) {
            return row + (first * all.type().bytes);
        }
        const std::int64_t count = pixels.width * page_->block_samples();
        std::byte* const samples = unpacked_.reserve(count * all.type().bytes);
        unpack(row, first, count, all.bits, samples);
        return samples;
    }

    template <class Take>
    void decode_whole(const BlockPart& part, std::int64_t rows_before, const Take& take) {
        const std::int64_t stride = page_->block_row_bytes();
        const std::int64_t rows =
            page_->tiled ? page_->block_height * page_->block_depth
                         : std::min(page_->block_height, page_->samples.height - part.first_row);
        std::byte* const block = decoded_.reserve(rows * stride);
        const auto read = page_->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        check(read(tiff_.get(), part.index, block, rows * stride) == rows * stride, part);
        for (std::int64_t y = 0; y < part.pixels.height; ++y) {
            take(y,
                 samples_in(block + ((rows_before + part.pixels.top + y) * stride), part.pixels));
        }
    }

    template <class Take>
    void decode_rows(const BlockPart& part, const Take& take) {
        const PixelWindow& pixels = part.pixels;
        check(TIFFScanlineSize(tiff_.get()) == page_->block_row_bytes(), part);
        std::byte* const row = decoded_.reserve(page_->block_row_bytes());
        if (strip_ != part.index || next_row_ > pixels.top) {
            strip_ = part.index;
            next_row_ = 0;
        }
        for (; next_row_ < pixels.top + pixels.height; ++next_row_) {
            poll_interrupt();
            check(TIFFReadScanline(tiff_.get(), row, as_u32(part.first_row + next_row_),
                                   static_cast<std::uint16_t>(part.sample)) == 1,
                  part);
            if (next_row_ >= pixels.top) {
                take(next_row_ - pixels.top, samples_in(row, pixels));
            }
        }
        if (next_row_ == std::min(page_->block_height, page_->samples.height - part.first_row)) {
            next_row_ = 0;
        }
    }

    const InputFile& file_;
    TiffHandle tiff_;
    const TiffPage* page_ = nullptr;
    std::uint32_t strip_ = 0;
    std::int64_t next_row_ = 0;
    Scratch decoded_;
    Scratch unpacked_;
};

TiffDecoder::TiffDecoder(const InputFile& file) : file_(file) {}
TiffDecoder::~TiffDecoder() = default;

void TiffDecoder::check(const TiffPage& page) const {
    const auto refuse = [this](const auto&... what) {
        file_.fail(ErrorCode::unsupported, "a TIFF with ", what..., " is not supported");
    };
    const PageSamples& samples = page.samples;
    if (page.block_width < 1 || page.block_height < 1 || samples.count < 1) {
        file_.fail(ErrorCode::io, "damaged TIFF: its tiles or strips are empty");
    }
    if (samples.format > SAMPLEFORMAT_VOID) {
        refuse("complex samples");
    }
    if (!samples.is_readable()) {
        refuse(samples.bits, " bits a sample of this kind");
    }
    if (page.compression == COMPRESSION_OJPEG ||
        TIFFIsCODECConfigured(static_cast<std::uint16_t>(page.compression)) == 0) {
        refuse("compression ", page.compression);
    }
    // libtiff packs such samples in pairs, and leaves an odd one unwritten.
    if (page.compression == COMPRESSION_JPEG && samples.bits == 12 &&
        page.block_width * page.block_samples() % 2 != 0) {
        refuse("12-bit JPEG in rows of an odd number of samples");
    }
    if (page.depth > 1 && !page.tiled) {
        refuse("a depth of ", page.depth, " in one page of strips");
    }
    const std::int64_t rows = page.tiled ? page.block_height : 1;
    if (page.block_row_bytes() > max_tile_bytes / rows / page.block_depth) {
        refuse(page.tiled ? "tiles" : "rows", " of more than ", max_tile_bytes >> 20, " MiB");
    }
}

std::list<TiffDecoder::Cursor> TiffDecoder::take_cursor(const TiffPage& page, std::uint32_t block) {
    std::list<Cursor> taken;
    const auto take_if = [&](const auto& suits) {
        if (const auto found = std::ranges::find_if(idle_, suits);
            taken.empty() && found != idle_.end()) {
            taken.splice(taken.end(), idle_, found);
        }
    };
    {
        const std::scoped_lock lock(mutex_);
        take_if([&](const Cursor& idle) { return idle.is_in(page, block); });
        take_if([&](const Cursor& idle) { return idle.is_on(page) && !idle.is_in_a_strip(); });
        take_if([&](const Cursor& idle) {
            return !idle.is_in_a_strip() || idle_.size() >= max_idle_cursors;
        });
    }
    if (taken.empty()) {
        taken.emplace_back(file_);
    }
    return taken;
}

void TiffDecoder::decode(const TiffPlane& plane, std::span<const BandRoute> routes,
                         const PixelWindow& window, const SampleTarget& target) {
    const TiffPage& page = *plane.page;
    if (page.planar && routes.size() > 1) {
        for (const BandRoute& route : routes) {
            decode(plane, {&route, 1}, window, target);
        }
        return;
    }
    const Router router(page, routes, target);
    const int sample = page.planar ? routes.front().sample : 0;
    const std::int64_t across = ceil_div(page.samples.width, page.block_width);
    const std::int64_t down = ceil_div(page.samples.height, page.block_height);
    const std::int64_t layer =
        (sample * ceil_div(page.depth, page.block_depth)) + (plane.slice / page.block_depth);
    const std::int64_t right = window.left + window.width;
    const std::int64_t bottom = window.top + window.height;

    std::list<Cursor> cursor;  // One that fails is not used again.
    for (std::int64_t y = window.top; y < bottom; y = round_up(y + 1, page.block_height)) {
        for (std::int64_t x = window.left; x < right; x = round_up(x + 1, page.block_width)) {
            const std::int64_t row = y / page.block_height;
            const BlockPart part{
                .index = as_u32((((layer * down) + row) * across) + (x / page.block_width)),
                .first_row = row * page.block_height,
                .sample = sample,
                .pixels = {x % page.block_width, y % page.block_height,
                           std::min(right, round_up(x + 1, page.block_width)) - x,
                           std::min(bottom, round_up(y + 1, page.block_height)) - y}};
            if (cursor.empty()) {
                cursor = take_cursor(page, part.index);
            }
            cursor.front().decode(plane, part, [&](std::int64_t i, const std::byte* samples) {
                router.put(samples, x - window.left, y + i - window.top, part.pixels.width);
            });
        }
    }
    const std::scoped_lock lock(mutex_);
    idle_.splice(idle_.end(), cursor);
}

}  // namespace windrow::detail
