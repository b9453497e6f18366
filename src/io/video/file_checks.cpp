#include "io/video/file_checks.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <climits>
#include <fstream>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"

namespace windrow::detail::video {
namespace {

/// One of Matroska's numbers of varying length. -1 stands for "unknown".
std::int64_t read_ebml_size(std::istream& file) {
    const auto first = static_cast<std::uint8_t>(file.get());
    const int length = std::min(std::countl_zero(first) + 1, 8);
    std::int64_t value = first & (0xff >> length);
    for (int i = 1; i < length; ++i) {
        value = (value << 8) | (file.get() & 0xff);
    }
    return value == (std::int64_t{1} << (7 * length)) - 1 ? -1 : value;
}

/// Where the segment ends, which follows the file's header. 0 for a live recording.
std::int64_t matroska_end(std::istream& file) {
    constexpr int id_bytes = 4;
    file.seekg(id_bytes);
    file.seekg(read_ebml_size(file) + id_bytes, std::ios::cur);
    const std::int64_t size = read_ebml_size(file);
    return file && size >= 0 ? static_cast<std::int64_t>(file.tellg()) + size : 0;
}

/// Where the first RIFF chunk ends. 0 for a file that was streamed.
std::int64_t avi_end(std::istream& file) {
    file.seekg(4);
    std::int64_t size = 0;
    for (int i = 0; i < 4; ++i) {
        size |= std::int64_t{file.get() & 0xff} << (8 * i);
    }
    return size == 0xffffffff ? 0 : size + 8;
}

/// Where the last packet that the index lists ends.
std::int64_t indexed_end(AVStream& stream) {
    const int count = avformat_index_get_entries_count(&stream);
    const AVIndexEntry* const last =
        count > 0 ? avformat_index_get_entry(&stream, count - 1) : nullptr;
    return last != nullptr ? last->pos + last->size : 0;
}

/// Where the key of the footer ends, which the first partition points to. 0 if it does not.
std::int64_t mxf_end(std::istream& file) {
    constexpr int key_bytes = 16;
    constexpr int bytes_before_footer = 24;
    file.seekg(key_bytes);
    const int length = file.get();  // Or, from 128, the number of bytes that hold it.
    file.seekg(std::max(length - 128, 0) + bytes_before_footer, std::ios::cur);
    std::uint64_t footer = 0;
    for (int i = 0; i < 8; ++i) {
        footer = (footer << 8) | (file.get() & 0xff);
    }
    return file && footer > 0 ? static_cast<std::int64_t>(footer + key_bytes) : 0;
}

}  // namespace

void check_frame_size(std::int64_t width, std::int64_t height, std::int64_t max_pixels,
                      const std::string& context) {
    if (width < 1 || height < 1) {
        return;
    }
    if (width > max_pixels / height) {
        fail(ErrorCode::limit_exceeded, context, ": a frame of ", width, "x", height,
             " is more than the limit of ", max_pixels, " pixels");
    }
    if (std::max(width, height) > INT_MAX || av_image_check_size(width, height, 0, nullptr) < 0) {
        fail(ErrorCode::unsupported, context, ": a frame of ", width, "x", height,
             " is more than FFmpeg's limit, which is about 264 million pixels, as in 16255x16255");
    }
}

void check_y4m_size(const std::filesystem::path& path, std::int64_t max_pixels) {
    std::string header(256, '\0');
    std::ifstream(path, std::ios::binary).read(header.data(), std::ssize(header));
    const auto side = [&header](std::string_view key) {
        std::int64_t value = 0;
        if (const std::size_t at = header.find(key); at < header.find('\n')) {
            std::from_chars(header.data() + at + key.size(), header.data() + header.size(), value);
        }
        return value;
    };
    if (header.starts_with("YUV4MPEG2")) {
        check_frame_size(side(" W"), side(" H"), max_pixels, path.string());
    }
}

void require_whole(AVFormatContext& file, const std::filesystem::path& path) {
    const std::string_view kind = file.iformat->name;
    std::ifstream bytes(path, std::ios::binary);
    const std::int64_t size = avio_size(file.pb);
    std::int64_t promised = 0;
    std::int64_t unit = 0;
    if (kind.starts_with("matroska")) {
        promised = matroska_end(bytes);
    } else if (kind == "avi") {
        promised = avi_end(bytes);
    } else if (kind == "mxf") {
        promised = mxf_end(bytes);
    } else if (av_opt_get_int(&file, "ts_packetsize", AV_OPT_SEARCH_CHILDREN, &unit) >= 0 &&
               unit > 0) {
        promised = round_up(size, unit);
    }
    for (AVStream* const stream : streams_of(file)) {
        promised = std::max(promised, indexed_end(*stream));
    }
    if (promised > size) {
        fail(ErrorCode::io, path.string(), ": it is truncated, to ", size, " of ", promised,
             " bytes");
    }
}

bool is_open_ended_matroska(const AVFormatContext& file, const std::filesystem::path& path) {
    std::ifstream bytes(path, std::ios::binary);
    return std::string_view(file.iformat->name).starts_with("matroska") &&
           matroska_end(bytes) < avio_size(file.pb);
}

}  // namespace windrow::detail::video
