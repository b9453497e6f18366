#include "io/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace windrow::detail {
namespace {

using namespace std::string_view_literals;

/// Enough for three packets of a transport stream, and for what precedes an <svg> element.
constexpr std::int64_t identifying_bytes = 1024;

struct Signature {
    std::string_view pattern;  ///< A question mark stands for any byte.
    FileType type;
};

// The first match wins. Text can start with "BM", so the size of a BMP's second header counts too.
constexpr Signature signatures[] = {
    {"\x89PNG\r\n\x1a\n", {FileKind::png, "PNG"}},
    {"\xff\xd8\xff", {FileKind::jpeg, "JPEG"}},
    {"II*\0"sv, {FileKind::tiff, "TIFF"}},
    {"MM\0*"sv, {FileKind::tiff, "TIFF"}},
    {"II+\0"sv, {FileKind::tiff, "TIFF"}},
    {"MM\0+"sv, {FileKind::tiff, "TIFF"}},
    {"RIFF????WEBP", {FileKind::webp, "WebP"}},
    {"GIF87a", {FileKind::gif, "GIF"}},
    {"GIF89a", {FileKind::gif, "GIF"}},
    {"BM?????????????\0\0\0"sv, {FileKind::bmp, "BMP"}},
    {"????ftypavi", {FileKind::heif, "AVIF"}},
    {"????ftyphei", {FileKind::heif, "HEIF"}},
    {"????ftyphev", {FileKind::heif, "HEIF"}},
    {"????ftypmif", {FileKind::heif, "HEIF"}},
    {"????ftypmsf1", {FileKind::heif, "HEIF"}},
    {"\xff\x0a", {FileKind::jpeg_xl, "JPEG XL"}},
    {"\0\0\0\x0cJXL "sv, {FileKind::jpeg_xl, "JPEG XL"}},
    {"\0\0\0\x0cjP  "sv, {FileKind::jpeg2000, "JPEG 2000"}},
    {"\xff\x4f\xff\x51", {FileKind::jpeg2000, "JPEG 2000"}},
    {"\x93NUMPY", {FileKind::npy, "NumPy"}},

    {"????ftypcrx ", {FileKind::other_image, "camera raw"}},
    {"v/1\x01", {FileKind::other_image, "OpenEXR"}},
    {"8BPS", {FileKind::other_image, "Photoshop"}},

    {"????ftypM4A ", {FileKind::unknown, ""}},
    {"????ftyp", {FileKind::video, "MP4"}},
    {"????moov", {FileKind::video, "QuickTime"}},
    {"????mdat", {FileKind::video, "QuickTime"}},
    {"\0\0\0\x08wide"sv, {FileKind::video, "QuickTime"}},
    {"\x1a\x45\xdf\xa3", {FileKind::video, "Matroska"}},
    {"RIFF????AVI ", {FileKind::video, "AVI"}},
    {"\0\0\x01\xba"sv, {FileKind::video, "MPEG"}},
    {"FLV\x01", {FileKind::video, "Flash"}},
    {"OggS????????????????????????\x80theora", {FileKind::video, "Ogg"}},
    {"OggS????????????????????????OVP80", {FileKind::video, "Ogg"}},
    {"OggS????????????????????????fishead", {FileKind::video, "Ogg"}},
    {"\x30\x26\xb2\x75", {FileKind::video, "ASF"}},
    {"YUV4MPEG2", {FileKind::video, "Y4M"}},
    {"\x06\x0e\x2b\x34\x02\x05\x01\x01\x0d\x01\x02", {FileKind::video, "MXF"}},
    {"\x1f\x07\0"sv, {FileKind::video, "DV"}},
    {"DKIF", {FileKind::video, "IVF"}},
    {"nut/multimedia", {FileKind::video, "NUT"}},

    {"%PDF", {FileKind::document, "PDF"}},
    {"%!", {FileKind::document, "PostScript"}},
    {"\xc5\xd0\xd3\xc6", {FileKind::document, "PostScript"}},
    {"#EXTM3U", {FileKind::document, "playlist"}},
    {"ffconcat", {FileKind::document, "playlist"}},
};

bool matches(std::string_view start, std::string_view pattern) {
    return start.size() >= pattern.size() &&
           std::equal(pattern.begin(), pattern.end(), start.begin(),
                      [](char wanted, char found) { return wanted == '?' || wanted == found; });
}

/// "P1" to "P6", white space, and then the width or a comment.
bool is_pnm(std::string_view start) {
    const std::size_t next = start.find_first_not_of(" \t\r\n", 2);
    return next != std::string_view::npos && next > 2 && start[0] == 'P' && start[1] >= '1' &&
           start[1] <= '6' && (start[next] == '#' || (start[next] >= '0' && start[next] <= '9'));
}

/// Packets of 188 bytes that start with 'G'. Camcorders put a time code of 4 bytes before each.
bool is_transport_stream(std::string_view start) {
    const auto has_packets = [start](std::size_t first, std::size_t stride) {
        return start.size() > first + (3 * stride) && start[first] == 'G' &&
               start[first + stride] == 'G' && start[first + (2 * stride)] == 'G' &&
               start[first + (3 * stride)] == 'G' && start.find('\0') != std::string_view::npos;
    };
    return has_packets(0, 188) || has_packets(4, 192);
}

}  // namespace

FileType identify(std::string_view start) {
    for (const Signature& signature : signatures) {
        if (matches(start, signature.pattern)) {
            return signature.type;
        }
    }
    if (is_pnm(start)) {
        return {FileKind::pnm, "PNM"};
    }
    if (is_transport_stream(start)) {
        return {FileKind::video, "MPEG"};
    }
    if (start.find("<svg") != std::string_view::npos) {
        return {FileKind::document, "SVG"};
    }
    return {};
}

// Without O_NONBLOCK, opening a pipe would wait for a writer.
InputFile::InputFile(const std::filesystem::path& path)
    : name_(path.string()), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) {
        fail_to_read(errno);
    }
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
        ::close(descriptor_);
        fail(ErrorCode::io, "cannot read: it is not an ordinary file");
    }
    size_ = status.st_size;
}

InputFile::~InputFile() { ::close(descriptor_); }

FileType InputFile::type() const { return identify(read(0, identifying_bytes)); }

std::string InputFile::read(std::int64_t offset, std::int64_t count) const {
    std::string bytes(std::clamp<std::int64_t>(size_ - offset, 0, count), '\0');
    std::size_t filled = 0;
    while (filled < bytes.size()) {
        const ssize_t got = ::pread(descriptor_, &bytes[filled], bytes.size() - filled,
                                    offset + static_cast<std::int64_t>(filled));
        if (got > 0) {
            filled += got;
        } else if (got == 0) {
            bytes.resize(filled);
        } else if (errno != EINTR) {
            fail_to_read(errno);
        }
    }
    return bytes;
}

void InputFile::refuse() const {
    if (size_ == 0) {
        fail(ErrorCode::io, "the file is empty");
    }
    constexpr std::string_view formats =
        "PNG, JPEG, TIFF, WebP, HEIF, AVIF, JPEG XL, JPEG 2000, BMP, GIF or PNM";
    const FileType found = type();
    if (found.kind == FileKind::unknown) {
        fail(ErrorCode::unsupported, "not a ", formats, " image");
    }
    fail(ErrorCode::unsupported, found.name, found.kind == FileKind::video ? " videos" : " files",
         " are not read here: the input must be a ", formats, " image");
}

void InputFile::check_pixels(std::int64_t width, std::int64_t height, std::int64_t max_pixels,
                             std::int64_t frames) const {
    if (width < 1 || height < 1) {
        fail(ErrorCode::io, "the picture is empty: ", width, "x", height);
    }
    if (width > max_pixels / height / frames) {
        fail(ErrorCode::limit_exceeded, width, "x", height,
             frames > 1 ? concat(" in ", frames, " frames") : "", " is more than the limit of ",
             max_pixels, " pixels");
    }
}

void InputFile::fail_to_read(int error) const {
    fail(ErrorCode::io, "cannot read: ", std::generic_category().message(error));
}

}  // namespace windrow::detail
