#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/fail.hpp"

namespace windrow::detail {

enum class FileKind {
    png,
    jpeg,
    tiff,
    webp,
    gif,
    bmp,
    pnm,
    heif,  ///< HEIC and AVIF.
    jpeg_xl,
    jpeg2000,
    other_image,  ///< A raster format that Windrow does not read.
    video,
    npy,
    document,  ///< Pages, drawings and playlists, which can run code or name other files.
    unknown,
};

constexpr bool is_readable_image(FileKind kind) { return kind < FileKind::other_image; }

struct FileType {
    FileKind kind = FileKind::unknown;
    std::string_view name;  ///< As in "PNG".
};

/// What a file is, from its first bytes.
FileType identify(std::string_view start);

/// An ordinary file, open for reading.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] int descriptor() const { return descriptor_; }
    [[nodiscard]] std::int64_t size() const { return size_; }
    [[nodiscard]] FileType type() const;

    /// Up to `count` bytes from `offset`: fewer only at the end of the file.
    [[nodiscard]] std::string read(std::int64_t offset, std::int64_t count) const;

    /// Throws an error that starts with the file's name.
    template <class... Parts>
    [[noreturn]] void fail(ErrorCode code, const Parts&... parts) const {
        detail::fail(code, name_, ": ", parts...);
    }
    /// Throws the error for a file that is not one of the images that Windrow reads.
    [[noreturn]] void refuse() const;
    void check_pixels(std::int64_t width, std::int64_t height, std::int64_t max_pixels,
                      std::int64_t frames = 1) const;

private:
    [[noreturn]] void fail_to_read(int error) const;

    std::string name_;
    int descriptor_ = -1;
    std::int64_t size_ = 0;
};

}  // namespace windrow::detail
