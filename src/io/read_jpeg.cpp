#include "io/read_jpeg.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "core/images.hpp"
#include "core/interrupt.hpp"
#include "io/file_header.hpp"
#include "io/jpeg_errors.hpp"
// It needs <jpeglib.h> first.
#include <jerror.h>

namespace windrow::detail {
namespace {

constexpr int exif_or_xmp_marker = JPEG_APP0 + 1;
constexpr int profile_marker = JPEG_APP0 + 2;
constexpr int iptc_marker = JPEG_APP0 + 13;

/// A file with more is made to waste time.
constexpr int most_warnings = 100;

/// Reads the file in pieces that stay in the cache.
struct FileSource : jpeg_source_mgr {
    explicit FileSource(const InputFile& file)
        : jpeg_source_mgr{.init_source = [](j_decompress_ptr) {},
                          .fill_input_buffer = fill,
                          .skip_input_data = skip,
                          .resync_to_restart = jpeg_resync_to_restart,
                          .term_source = [](j_decompress_ptr) {}},
          descriptor(file.descriptor()) {}

    static boolean fill(j_decompress_ptr decoder) {
        auto& source = *static_cast<FileSource*>(decoder->src);
        const ssize_t got =
            ::pread(source.descriptor, source.piece.data(), source.piece.size(), source.offset);
        if (got <= 0) {
            ERREXIT(decoder, got == 0 ? JERR_INPUT_EOF : JERR_FILE_READ);
        }
        source.offset += got;
        source.next_input_byte = source.piece.data();
        source.bytes_in_buffer = got;
        return TRUE;
    }

    static void skip(j_decompress_ptr decoder, long count) {
        auto& source = *static_cast<FileSource*>(decoder->src);
        const long at_hand = std::clamp<long>(count, 0, static_cast<long>(source.bytes_in_buffer));
        source.next_input_byte += at_hand;
        source.bytes_in_buffer -= at_hand;
        source.offset += std::max(count - at_hand, 0L);
    }

    int descriptor;
    off_t offset = 0;
    std::vector<JOCTET> piece = std::vector<JOCTET>(std::size_t{96} << 10);
};

/// libjpeg makes up pixels for damaged data, and only warns.
void fail_on_warning(j_common_ptr decoder, int level) {
    const bool many_phones_write_it = decoder->err->msg_code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !many_phones_write_it) {
        decoder->err->error_exit(decoder);
    }
}

void count_warning(j_common_ptr decoder, int level) {
    if (level < 0 && ++decoder->err->num_warnings >= most_warnings) {
        decoder->err->error_exit(decoder);
    }
}

class JpegDecoder {
public:
    explicit JpegDecoder(const InputFile& file) : file_(file), source_(file) {
        state_.err = &errors_;
    }
    JpegDecoder(const JpegDecoder&) = delete;
    JpegDecoder& operator=(const JpegDecoder&) = delete;
    ~JpegDecoder() { jpeg_destroy_decompress(&state_); }

    /// Nothing if its samples are of a rarer kind.
    std::optional<FileHeader> read_header() {
        errors_.emit_message = count_warning;  // Faults in a header do not touch the pixels.
        call([this] {
            jpeg_create_decompress(&state_);
            state_.src = &source_;
            for (const int marker : {exif_or_xmp_marker, profile_marker, iptc_marker}) {
                jpeg_save_markers(&state_, marker, UINT16_MAX);
            }
            jpeg_read_header(&state_, TRUE);
        });
        const bool is_grey = state_.out_color_space == JCS_GRAYSCALE;
        if (state_.data_precision != 8 || (!is_grey && state_.out_color_space != JCS_RGB)) {
            return {};
        }
        FileHeader header{FileKind::jpeg, state_.image_width, state_.image_height, is_grey};
        read_markers(header);
        return header;
    }

    void read_pixels(const ImageView& pixels) {
        errors_.emit_message = fail_on_warning;
        call([this] { jpeg_start_decompress(&state_); });
        std::array<JSAMPROW, 16> rows{};  // As many as its tallest blocks have, as a rule.
        for (std::int64_t y = 0; y < pixels.height; y = state_.output_scanline) {
            poll_interrupt();
            const std::int64_t count = std::min(std::ssize(rows), pixels.height - y);
            for (std::int64_t i = 0; i < count; ++i) {
                rows[i] = row<JSAMPLE>(pixels, y + i);
            }
            call([&] { jpeg_read_scanlines(&state_, rows.data(), count); });
        }
    }

private:
    void call(const auto& calls) {
        if (errors_.survives(calls)) {
            return;
        }
        if (errors_.msg_code == JERR_OUT_OF_MEMORY) {
            throw std::bad_alloc();
        }
        file_.fail(ErrorCode::io, "damaged or unreadable JPEG: ",
                   errors_.msg_code == JERR_INPUT_EOF ? "premature end of JPEG image"
                                                      : errors_.message.data());
    }

    void read_markers(FileHeader& header) const {
        constexpr std::size_t part_number_at = 12;  // Then come the count of parts, and the data.
        std::map<int, std::span<const std::byte>> profile_parts;
        bool has_exif = false;
        for (auto* marker = state_.marker_list; marker != nullptr; marker = marker->next) {
            const auto bytes = std::as_bytes(std::span(marker->data, marker->data_length));
            const auto is = [&](int code, std::string_view name) {
                return marker->marker == code &&
                       std::string_view(reinterpret_cast<char*>(marker->data), bytes.size())
                           .starts_with(name);
            };
            if (is(exif_or_xmp_marker, "Exif") && !std::exchange(has_exif, true)) {
                header.exif = read_exif(bytes);
            } else if (is(profile_marker, "ICC_PROFILE") && bytes.size() > part_number_at + 2) {
                profile_parts[marker->data[part_number_at]] = bytes.subspan(part_number_at + 2);
            }
            header.has_xmp = header.has_xmp || is(exif_or_xmp_marker, "http");
            header.has_iptc = header.has_iptc || is(iptc_marker, "Photo");
        }
        // jpeg_read_icc_profile() would drop one that lacks a part without a word.
        for (int part = 1; profile_parts.contains(part); ++part) {
            header.profile.insert(header.profile.end(), profile_parts[part].begin(),
                                  profile_parts[part].end());
        }
    }

    const InputFile& file_;
    FileSource source_;
    JpegErrors errors_;
    jpeg_decompress_struct state_{};
};

}  // namespace

std::optional<DecodedFile> read_jpeg(const Device& cpu, const InputFile& file,
                                     std::int64_t max_pixels, const SizeHook& on_size) {
    JpegDecoder decoder(file);
    const std::optional<FileHeader> header = decoder.read_header();
    if (!header) {
        return {};
    }
    announce(file, *header, max_pixels, on_size);
    DecodedFile result = describe(file, *header);
    result.image =
        empty_image(cpu, header->width, header->height, header->is_grey ? 1 : 3, DType::u8);
    decoder.read_pixels(host_view(result.image));
    return result;
}

}  // namespace windrow::detail
