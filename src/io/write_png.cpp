// libvips saves PNG through libpng too, but has no option for zlib's strategy. Looking only for
// runs takes 0.6 of the time of its fastest level on a photo, and makes labels a third smaller.
#include "io/write_png.hpp"

#include <png.h>
#include <zlib.h>

#include <bit>
#include <csetjmp>
#include <string>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/interrupt.hpp"
#include "io/resolution.hpp"
#include "io/vips_images.hpp"

namespace windrow::detail {
namespace {

/// Of each chunk of pixels, and so of each write.
constexpr std::size_t chunk_bytes = 1 << 18;

int color_type(Channels channels) {
    return (channels.is_grey() ? 0 : PNG_COLOR_MASK_COLOR) |
           (channels.has_alpha() ? PNG_COLOR_MASK_ALPHA : 0);
}

/// Owns libpng's state, and turns its jumps into exceptions.
class PngWriter {
public:
    PngWriter()
        : png_(png_create_write_struct(PNG_LIBPNG_VER_STRING, &error_, on_error,
                                       [](png_structp, png_const_charp) {})),
          info_(png_create_info_struct(png_)) {}
    PngWriter(const PngWriter&) = delete;
    PngWriter& operator=(const PngWriter&) = delete;
    ~PngWriter() { png_destroy_write_struct(&png_, &info_); }

    /// A jump out of `calls` runs no destructor, so it must own nothing.
    template <class Calls>
    void call(const Calls& calls) {
        if (info_ == nullptr) {
            throw std::bad_alloc();
        }
        if (setjmp(png_jmpbuf(png_)) != 0) {
            throw vips::VError(error_);
        }
        calls(png_, info_);
    }

private:
    static void on_error(png_structp png, png_const_charp message) {
        *static_cast<std::string*>(png_get_error_ptr(png)) = message;
        png_longjmp(png, 1);
    }

    std::string error_;
    png_structp png_;
    png_infop info_;
};

/// An exception must not pass through libpng.
bool try_to_write(ByteSink& sink, std::string_view bytes) {
    try {
        sink(bytes);
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

void write_bytes(png_structp png, png_bytep bytes, std::size_t count) {
    if (!try_to_write(*static_cast<ByteSink*>(png_get_io_ptr(png)),
                      {reinterpret_cast<const char*>(bytes), count})) {
        png_error(png, "the file takes no more");
    }
}

/// libpng insists that a profile is as long as it says, in whole words. Other formats do not.
std::vector<png_byte> profile_of(const vips::VImage& image) {
    if (image.get_typeof(VIPS_META_ICC_NAME) == 0) {
        return {};
    }
    std::size_t size = 0;
    const auto* const bytes =
        static_cast<const png_byte*>(image.get_blob(VIPS_META_ICC_NAME, &size));
    std::vector profile(bytes, bytes + size);
    profile.resize(round_up(std::ssize(profile), 4));
    png_save_uint_32(profile.data(), profile.size());
    return profile;
}

}  // namespace

void write_png(const vips::VImage& image, Resolution resolution, ByteSink sink) {
    const std::vector<png_byte> profile = profile_of(image);
    PngWriter writer;
    writer.call([&](png_structp png, png_infop info) {
        png_set_write_fn(png, &sink, write_bytes, [](png_structp) {});
        png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
        png_set_benign_errors(png, 1);
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
        png_set_compression_strategy(png, Z_RLE);
        png_set_compression_buffer_size(png, chunk_bytes);
        png_set_IHDR(png, info, image.width(), image.height(),
                     image.format() == VIPS_FORMAT_UCHAR ? 8 : 16, color_type(channels_of(image)),
                     PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
        if (!profile.empty()) {
            png_set_iCCP(png, info, "icc", PNG_COMPRESSION_TYPE_BASE, profile.data(),
                         profile.size());
        }
        if (resolution) {
            png_set_pHYs(png, info, pixels_per_metre(resolution.x), pixels_per_metre(resolution.y),
                         PNG_RESOLUTION_METER);
        }
        png_write_info(png, info);
        if (std::endian::native == std::endian::little) {
            png_set_swap(png);
        }
    });
    const vips::VRegion row = image.region();
    for (int y = 0; y < image.height(); ++y) {
        poll_interrupt();
        row.prepare(0, y, image.width(), 1);
        writer.call([&](png_structp png, png_infop) { png_write_row(png, row.addr(0, y)); });
    }
    writer.call(png_write_end);
}

}  // namespace windrow::detail
