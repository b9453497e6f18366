#include "io/read_png.hpp"

#include <png.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csetjmp>

#include "core/images.hpp"
#include "core/interrupt.hpp"
#include "io/file_header.hpp"
#include "io/formats.hpp"
#include "io/image_headers.hpp"

namespace windrow::detail {
namespace {

/// Of chunks other than the pixels, as libvips has them.
constexpr png_alloc_size_t most_chunk_bytes = 50 << 20;
constexpr png_uint_32 most_kept_chunks = 100;

class PngDecoder {
public:
    explicit PngDecoder(const InputFile& file)
        : file_(file),
          png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
          info_(png_create_info_struct(png_)) {}
    PngDecoder(const PngDecoder&) = delete;
    PngDecoder& operator=(const PngDecoder&) = delete;
    ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

    std::optional<FileHeader> read_header() {
        call([this] {
            png_set_read_fn(png_, this, read_bytes);
            png_set_option(png_, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
            png_set_user_limits(png_, max_file_side, max_file_side);
            png_set_chunk_malloc_max(png_, most_chunk_bytes);
            png_set_chunk_cache_max(png_, most_kept_chunks);
            png_read_info(png_, info_);
        });
        if (dropped_exif_) {
            return {};  // libvips still reads which way is up.
        }
        FileHeader header{FileKind::png, png_get_image_width(png_, info_),
                          png_get_image_height(png_, info_),
                          (png_get_color_type(png_, info_) & PNG_COLOR_MASK_COLOR) == 0};
        png_bytep bytes = nullptr;
        png_uint_32 size = 0;
        if (png_charp name = nullptr; png_get_iCCP(png_, info_, &name, nullptr, &bytes, &size)) {
            const auto profile = std::as_bytes(std::span(bytes, size));
            header.profile.assign(profile.begin(), profile.end());
        }
        if (png_get_eXIf_1(png_, info_, &size, &bytes) != 0) {
            header.exif = read_exif(std::as_bytes(std::span(bytes, size)));
        }
        png_textp texts = nullptr;
        const int count = png_get_text(png_, info_, &texts, nullptr);
        for (const png_text& text : std::span(texts, count)) {
            const std::string_view key = text.key;
            if (key == "Raw profile type exif" || key == "Raw profile type APP1") {
                return {};
            }
            header.has_xmp = header.has_xmp || key == "XML:com.adobe.xmp";
        }
        return header;
    }

    Image read_pixels(const Device& cpu) {
        int passes = 1;
        call([&] {
            png_set_expand(png_);
            if (std::endian::native == std::endian::little) {
                png_set_swap(png_);
            }
            passes = png_set_interlace_handling(png_);
            png_read_update_info(png_, info_);
        });
        Image image = empty_image(cpu, png_get_image_width(png_, info_),
                                  png_get_image_height(png_, info_), png_get_channels(png_, info_),
                                  png_get_bit_depth(png_, info_) > 8 ? DType::u16 : DType::u8);
        const ImageView pixels = host_view(image);
        for (std::int64_t i = 0; i < passes * pixels.height; ++i) {
            poll_interrupt();
            call([&] { png_read_row(png_, row<png_byte>(pixels, i % pixels.height), nullptr); });
        }
        return image;
    }

private:
    /// A jump out of `calls` runs no destructor, so it must own nothing.
    void call(const auto& calls) {
        if (info_ == nullptr) {
            throw std::bad_alloc();
        }
        if (setjmp(png_jmpbuf(png_)) != 0) {
            file_.fail(ErrorCode::io, "damaged or unreadable PNG: ", error_);
        }
        calls();
    }

    static void on_error(png_structp png, png_const_charp message) {
        static_cast<PngDecoder*>(png_get_error_ptr(png))->error_ = message;
        png_longjmp(png, 1);
    }

    /// libpng drops a chunk that is not critical if its checksum is wrong, and only warns.
    static void on_warning(png_structp png, png_const_charp message) {
        const std::string_view warning = message;
        if (warning.starts_with("tRNS: CRC")) {
            png_error(png, message);
        }
        if (warning.starts_with("eXIf: CRC")) {
            static_cast<PngDecoder*>(png_get_error_ptr(png))->dropped_exif_ = true;
        }
    }

    static void read_bytes(png_structp png, png_bytep bytes, std::size_t count) {
        auto& decoder = *static_cast<PngDecoder*>(png_get_io_ptr(png));
        if (::pread(decoder.file_.descriptor(), bytes, count, decoder.offset_) !=
            static_cast<ssize_t>(count)) {
            png_error(png, "the file is cut short");
        }
        decoder.offset_ += static_cast<off_t>(count);
    }

    const InputFile& file_;
    off_t offset_ = 0;
    std::string error_;
    bool dropped_exif_ = false;
    png_structp png_;
    png_infop info_;
};

}  // namespace

std::int64_t count_png_frames(const InputFile& file) {
    return std::max(1U, big_endian(png_chunk(file, "acTL", 4), 0, 4));
}

std::optional<DecodedFile> read_png(const Device& cpu, const InputFile& file,
                                    std::int64_t max_pixels, const SizeHook& on_size) {
    PngDecoder decoder(file);
    const std::optional<FileHeader> header = decoder.read_header();
    if (!header || colour_codes(file, FileKind::png).is_display_p3()) {
        return {};
    }
    announce(file, *header, max_pixels, on_size);
    DecodedFile result = describe(file, *header);
    result.frames = count_png_frames(file);
    result.image = decoder.read_pixels(cpu);
    return result;
}

}  // namespace windrow::detail
