#include "io/tiff/handle.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string_view>
#include <system_error>
#include <utility>

namespace windrow::detail {

/// What libtiff calls back.
struct TiffHandle::Calls {
    static TiffHandle& self(void* handle) { return *static_cast<TiffHandle*>(handle); }

    template <auto Transfer>
    static tmsize_t move_bytes(thandle_t handle, void* bytes, tmsize_t count) {
        TiffHandle& tiff = self(handle);
        tmsize_t done = 0;
        while (done < count) {
            const ssize_t moved = Transfer(tiff.descriptor_, static_cast<char*>(bytes) + done,
                                           count - done, static_cast<off_t>(tiff.position_));
            if (moved < 0 && errno == EINTR) {
                continue;
            }
            if (moved < 0 && tiff.message_.empty()) {
                tiff.message_ = std::generic_category().message(errno);
            }
            if (moved <= 0) {
                break;
            }
            done += moved;
            tiff.position_ += moved;
        }
        return done;
    }

    static toff_t size(thandle_t handle) {
        struct stat status{};
        ::fstat(self(handle).descriptor_, &status);
        return status.st_size;
    }

    static toff_t seek(thandle_t handle, toff_t offset, int from) {
        std::uint64_t& position = self(handle).position_;
        if (from != SEEK_CUR) {
            position = from == SEEK_END ? size(handle) : 0;
        }
        return position += offset;
    }

    static int close(thandle_t /*handle*/) { return 0; }

    static int report(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format,
                      va_list arguments) {
        std::array<char, 256> line{};
        std::vsnprintf(line.data(), line.size(), format, arguments);
        const std::string_view text = line.data();
        bool harmless = false;
        for (const char* const words :
             {"Old-style LZW", "progressive mode", "strip size exceeds"}) {
            harmless = harmless || text.find(words) != std::string_view::npos;
        }
        if (!harmless && self(handle).message_.empty()) {
            self(handle).message_ = text;
        }
        return 1;
    }
};

TiffHandle::TiffHandle(int descriptor, const char* mode) : descriptor_(descriptor) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), Calls::report, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), Calls::report, this);
    tiff_ =
        TIFFClientOpenExt("", mode, this, Calls::move_bytes<::pread>, Calls::move_bytes<::pwrite>,
                          Calls::seek, Calls::close, Calls::size, nullptr, nullptr, options.get());
}

// No mapping, no chopping of strips, and of their tables only what is needed.
TiffHandle::TiffHandle(const InputFile& file) : TiffHandle(file.descriptor(), "rmcO") {
    if (tiff_ == nullptr) {
        file.fail(ErrorCode::io, "damaged TIFF: its first directory cannot be read");
    }
}

TiffHandle::~TiffHandle() {
    if (tiff_ != nullptr) {
        TIFFCleanup(tiff_);
    }
}

std::string TiffHandle::take_message() { return std::exchange(message_, {}); }

// libtiff makes up a field for each tag that it meets and does not know, but GDAL, once loaded,
// declares these tags for the whole process. So how a length is passed has to be asked.
TiffHandle::Values TiffHandle::values(ttag_t tag, TIFFDataType type) const {
    const TIFFField* const known = TIFFFindField(tiff_, tag, type);
    if (known == nullptr) {
        return {};
    }
    const void* data = nullptr;
    std::uint16_t short_count = 0;
    std::uint32_t count = 0;
    if (TIFFFieldPassCount(known) == 0) {
        const bool found = type == TIFF_ASCII && TIFFGetField(tiff_, tag, &data) != 0;
        return {data, found && data != nullptr ? std::strlen(static_cast<const char*>(data)) : 0};
    }
    if (TIFFFieldSetGetCountSize(known) == 2) {
        TIFFGetField(tiff_, tag, &short_count, &data);
    } else {
        TIFFGetField(tiff_, tag, &count, &data);
    }
    return {data, data == nullptr ? 0 : std::size_t{count} + short_count};
}

namespace {

template <class T>
std::vector<T> copy_of(const void* data, std::size_t count) {
    return {static_cast<const T*>(data), static_cast<const T*>(data) + count};
}

}  // namespace

std::vector<double> TiffHandle::doubles(ttag_t tag) const {
    const auto [data, count] = values(tag, TIFF_DOUBLE);
    return copy_of<double>(data, count);
}

std::vector<std::uint16_t> TiffHandle::shorts(ttag_t tag) const {
    const auto [data, count] = values(tag, TIFF_SHORT);
    return copy_of<std::uint16_t>(data, count);
}

std::vector<std::byte> TiffHandle::bytes(ttag_t tag) const {
    const auto [data, count] = values(tag, TIFF_UNDEFINED);
    return copy_of<std::byte>(data, count);
}

std::string TiffHandle::text(ttag_t tag) const {
    const auto [data, count] = values(tag, TIFF_ASCII);
    const std::string_view all(static_cast<const char*>(data), count);
    return std::string(all.substr(0, all.find('\0')));
}

bool TiffHandle::has(ttag_t tag) const {
    for (int i = 0; i < TIFFGetTagListCount(tiff_); ++i) {
        if (TIFFGetTagListEntry(tiff_, i) == tag) {
            return true;
        }
    }
    return false;
}

void TiffHandle::set_values(ttag_t tag, TIFFDataType type, Values values) {
    if (TIFFFindField(tiff_, tag, TIFF_ANY) == nullptr) {
        static std::array name{'t', 'a', 'g', '\0'};
        const TIFFFieldInfo info{tag, TIFF_VARIABLE2, TIFF_VARIABLE2, type, FIELD_CUSTOM, 1,
                                 1,   name.data()};
        TIFFMergeFieldInfo(tiff_, &info, 1);
    }
    if (TIFFFieldPassCount(TIFFFindField(tiff_, tag, TIFF_ANY)) != 0) {
        TIFFSetField(tiff_, tag, static_cast<std::uint32_t>(values.count), values.data);
    } else {
        TIFFSetField(tiff_, tag, values.data);
    }
}

void TiffHandle::set(ttag_t tag, std::span<const double> values) {
    if (!values.empty()) {
        set_values(tag, TIFF_DOUBLE, {values.data(), values.size()});
    }
}

void TiffHandle::set(ttag_t tag, std::span<const std::uint16_t> values) {
    if (!values.empty()) {
        set_values(tag, TIFF_SHORT, {values.data(), values.size()});
    }
}

void TiffHandle::set(ttag_t tag, const std::string& text) {
    if (!text.empty()) {
        set_values(tag, TIFF_ASCII, {text.c_str(), text.size() + 1});
    }
}

}  // namespace windrow::detail
