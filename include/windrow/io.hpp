#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>
#include <windrow/image.hpp>
#include <windrow/trace.hpp>

// Image and array files. Link windrow::io. A path is only a name: no part of it is an option or a
// pattern. A written file appears whole or not at all, and until then an older one stays as it was.
// Writing waits for the device. Trouble with a file is ErrorCode::io, and a kind of file or result
// that cannot be read or held faithfully is ErrorCode::unsupported.
namespace windrow {

namespace detail {
struct TiffTags;
}  // namespace detail

/// What a TIFF says about its samples: a map's coordinate system and transform, a nodata value, a
/// microscope's units, the names of bands. It is only for handing on, and may be null.
using FileTags = std::shared_ptr<const detail::TiffTags>;

struct ReadOptions {
    /// A larger picture is ErrorCode::limit_exceeded, from its header alone. A voxel counts as a
    /// pixel, and so does every further four bands of one.
    std::int64_t max_pixels = 500'000'000;
    /// Converts colours from the file's profile to sRGB, for results that cannot carry a profile.
    bool to_srgb = false;
    /// Gives a TIFF as data: integers keep their type, a band is alpha only if its tag says so, and
    /// nodata is masked. Otherwise whatever can be a picture is one, which every operation takes.
    bool as_data = false;
    /// The bands to keep, in this order, counted from 1. By default all.
    std::vector<int> band_numbers{};
    /// Reads a TIFF stack, or a .npy array of shape (depth, height, width) or (depth, height,
    /// width, bands), as a volume. It implies `as_data`.
    bool volume = false;
    /// Of a volume, along depth, height and width. By default the file's, or else 1.
    std::vector<double> spacing{};
};

/// Pixels per inch, across and down. Both are 0 if it is not known.
struct Resolution {
    double x = 0;
    double y = 0;

    explicit operator bool() const { return x > 0 && y > 0; }
    friend bool operator==(const Resolution&, const Resolution&) = default;
};

struct ImageFile {
    Image image;
    /// The ICC profile that says what the samples mean. Empty means sRGB.
    std::vector<std::byte> profile;
    /// The file's frames or pages. `image` is the first.
    std::int64_t frames = 1;
    /// Of the upright picture, if the file states it in a unit of length.
    Resolution resolution{};
    /// What was converted, clipped or reinterpreted to make the image, as "its CMYK was converted
    /// to RGB". Later releases may reword them.
    std::vector<std::string> notes{};
    FileTags tags{};
};

/// Reads PNG, JPEG, TIFF, WebP, HEIF, AVIF, JPEG XL, JPEG 2000, BMP, GIF or PNM, by content, and
/// turns it upright. Palettes and CMYK become RGB, and samples of under 8 bits become 8-bit. A
/// damaged file is an error.
ImageFile read_image(const Device& device, const std::filesystem::path& path,
                     const ReadOptions& options = {});

/// Reads an image, or a 2-D .npy array of booleans or numbers, as u8 of shape (height, width): 0
/// where it is zero, black, nodata or fully transparent, and 1 elsewhere. With `options.volume` it
/// reads a stack or a 3-D array, as (depth, height, width).
Array read_mask(const Device& device, const std::filesystem::path& path,
                const ReadOptions& options = {});

struct WriteOptions {
    std::vector<std::byte> profile;  ///< As in ImageFile.
    int quality = 92;                ///< Of JPEG and WebP, 1 to 100. WebP is lossless at 100.
    Resolution resolution{};         ///< Every format holds it but .gif and .npy.
    /// For .tif. An image of another size than the source gets the same ground.
    FileTags tags{};
};

/// The extension picks the format: .png, .jpg, .tif, .webp, .bmp, .gif or .npy. Samples go to the
/// deepest type that it has, and alpha is flattened on white where it has none. Floats outside 0 to
/// 1 need .tif or .npy, and so do volumes, and bands unless they are one or three of u8, u16 or
/// f32. Only .tif holds a mask.
void write_image(const std::filesystem::path& path, const Image& image,
                 const WriteOptions& options = {});

/// Writes u32 labels of shape (height, width) to .npy or .tif as u32, or to .png as 16-bit grey,
/// which holds labels up to 65,535. Those of a volume, (depth, height, width), need .npy or .tif.
void write_labels(const std::filesystem::path& path, const Array& labels);

/// The same, with the resolution of the file that they were found in. A .tif also gets its place on
/// a map, with 0 for nodata, and its spacing.
void write_labels_of(const ImageFile& source, const std::filesystem::path& path,
                     const Array& labels);

/// Writes any array in NumPy's format.
void write_npy(const std::filesystem::path& path, const Array& array);

/// Writes a result of trace() to .svg, .pdf, .eps or .dxf. EPS has no transparency, so translucent
/// colours are mixed with white there.
void write_drawing(const std::filesystem::path& path, const Drawing& drawing);

}  // namespace windrow
