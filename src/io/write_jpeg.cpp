#include "io/write_jpeg.hpp"

#include <cmath>
#include <exception>

#include "core/fail.hpp"
#include "core/images.hpp"
#include "core/interrupt.hpp"
#include "io/jpeg_errors.hpp"
#include "io/pending_file.hpp"

namespace windrow::detail {
namespace {

/// From this quality, colour keeps its full resolution.
constexpr int full_colour_quality = 90;

struct FileDestination : jpeg_destination_mgr {
    explicit FileDestination(PendingFile& target)
        : jpeg_destination_mgr{.init_destination = [](j_compress_ptr) {},
                               .empty_output_buffer = send_piece,
                               .term_destination = [](j_compress_ptr) {}},
          file(target) {
        next_output_byte = piece.data();
        free_in_buffer = piece.size();
    }

    /// An exception must not pass through libjpeg, so it is kept for later.
    static boolean send_piece(j_compress_ptr encoder) noexcept {
        auto& destination = *static_cast<FileDestination*>(encoder->dest);
        try {
            destination.file.write(std::as_bytes(std::span(destination.piece)));
        } catch (...) {
            destination.failure = std::current_exception();
        }
        destination.next_output_byte = destination.piece.data();
        destination.free_in_buffer = destination.piece.size();
        return TRUE;
    }

    PendingFile& file;
    std::vector<JOCTET> piece = std::vector<JOCTET>(std::size_t{96} << 10);
    std::exception_ptr failure;
};

struct JpegEncoder : jpeg_compress_struct {
    JpegEncoder() : jpeg_compress_struct{} { err = &errors; }
    JpegEncoder(const JpegEncoder&) = delete;
    JpegEncoder& operator=(const JpegEncoder&) = delete;
    ~JpegEncoder() { jpeg_destroy_compress(this); }

    JpegErrors errors;
};

void start(jpeg_compress_struct& encoder, const RasterView& pixels, const WriteOptions& options) {
    encoder.image_width = pixels.width;
    encoder.image_height = pixels.height;
    encoder.input_components = pixels.channels;
    encoder.in_color_space = channels_of(pixels).is_grey() ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&encoder);
    jpeg_set_quality(&encoder, options.quality, TRUE);
    if (options.quality >= full_colour_quality) {
        encoder.comp_info[0].h_samp_factor = encoder.comp_info[0].v_samp_factor = 1;
    }
    encoder.write_JFIF_header = options.resolution ? TRUE : FALSE;
    encoder.density_unit = 1;  // Inches.
    encoder.X_density = static_cast<UINT16>(options.resolution.x);
    encoder.Y_density = static_cast<UINT16>(options.resolution.y);
    jpeg_start_compress(&encoder, TRUE);
    if (!options.profile.empty()) {
        jpeg_write_icc_profile(&encoder, reinterpret_cast<const JOCTET*>(options.profile.data()),
                               options.profile.size());
    }
}

}  // namespace

bool fits_jfif(Resolution resolution) {
    const auto fits = [](double value) { return value == std::round(value) && value <= 65'535; };
    return fits(resolution.x) && fits(resolution.y);
}

void write_jpeg(const std::filesystem::path& path, const Image& image,
                const WriteOptions& options) {
    const RasterView pixels = host_view(image);
    PendingFile file(path);
    FileDestination destination(file);
    JpegEncoder encoder;
    const auto call = [&](const auto& calls) {
        if (!encoder.errors.survives(calls)) {
            fail(ErrorCode::io, path.string(), ": cannot write: ", encoder.errors.message.data());
        }
        if (destination.failure) {
            std::rethrow_exception(destination.failure);
        }
    };
    call([&] {
        jpeg_create_compress(&encoder);
        encoder.dest = &destination;
        start(encoder, pixels, options);
    });
    for (std::int64_t y = 0; y < pixels.height; ++y) {
        poll_interrupt();
        auto* samples = row<JSAMPLE>(pixels, y);
        call([&] { jpeg_write_scanlines(&encoder, &samples, 1); });
    }
    call([&] { jpeg_finish_compress(&encoder); });
    file.write(std::as_bytes(std::span(destination.piece.data(), destination.next_output_byte)));
    file.commit();
}

}  // namespace windrow::detail
