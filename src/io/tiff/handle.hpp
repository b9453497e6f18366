#pragma once

#include <tiffio.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/input_file.hpp"

namespace windrow::detail {

/// libtiff on a descriptor. It has a position of its own, so that several can share one file, and
/// it keeps its messages to itself.
class TiffHandle {
public:
    /// `mode` is that of TIFFOpen(). Converts to false if there is no TIFF to be read.
    TiffHandle(int descriptor, const char* mode);
    /// For reading, at the first directory. Throws if there is none.
    explicit TiffHandle(const InputFile& file);
    TiffHandle(const TiffHandle&) = delete;
    TiffHandle& operator=(const TiffHandle&) = delete;
    ~TiffHandle();

    explicit operator bool() const { return tiff_ != nullptr; }
    [[nodiscard]] TIFF* get() const { return tiff_; }

    /// The first error, or warning that may mean damage, since the last call.
    std::string take_message();

    /// Of the current directory: the tag's value, its default, or 0.
    template <class T>
    [[nodiscard]] T field(ttag_t tag) const {
        T value = 0;
        TIFFGetFieldDefaulted(tiff_, tag, &value);
        return value;
    }

    /// For tags of any length, whether libtiff knows them or not. Empty if the tag has another
    /// type.
    [[nodiscard]] std::vector<double> doubles(ttag_t tag) const;
    [[nodiscard]] std::vector<std::uint16_t> shorts(ttag_t tag) const;
    [[nodiscard]] std::vector<std::byte> bytes(ttag_t tag) const;
    [[nodiscard]] std::string text(ttag_t tag) const;
    [[nodiscard]] bool has(ttag_t tag) const;

    /// These leave out a tag that has no values.
    void set(ttag_t tag, std::span<const double> values);
    void set(ttag_t tag, std::span<const std::uint16_t> values);
    void set(ttag_t tag, const std::string& text);

private:
    struct Values {
        const void* data = nullptr;
        std::size_t count = 0;
    };
    struct Calls;

    [[nodiscard]] Values values(ttag_t tag, TIFFDataType type) const;
    void set_values(ttag_t tag, TIFFDataType type, Values values);

    int descriptor_;
    std::uint64_t position_ = 0;
    std::string message_;
    TIFF* tiff_ = nullptr;
};

}  // namespace windrow::detail
