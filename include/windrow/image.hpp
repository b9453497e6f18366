#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>
#include <windrow/array.hpp>
#include <windrow/raster.hpp>

namespace windrow {

/// Interleaved pixels in host memory.
struct ImageView {
    const void* data = nullptr;  ///< The top left pixel.
    std::int64_t width = 0;
    std::int64_t height = 0;
    /// 1 is grey, 2 grey and alpha, 3 RGB and 4 RGBA. Alpha is not premultiplied.
    int channels = 3;
    /// u8, u16 or f32. In floats, black to white is 0 to 1.
    DType dtype = DType::u8;
    /// Bytes from one row to the next, negative if stored bottom up. 0 means no padding.
    std::int64_t row_stride = 0;
};

/// A cheap shared handle to a picture of at least 1x1 on a device. Its layout there is private:
/// kernels bind arrays, and to_array() and to_image() convert. It can also hold plain bands, a
/// volume or a mask: see bands.hpp.
class Image {
public:
    /// No image: converts to false, and is an error to use.
    Image() = default;

    explicit operator bool() const { return static_cast<bool>(raster_.samples); }

    [[nodiscard]] Device device() const { return raster_.device(); }
    [[nodiscard]] DType dtype() const { return raster_.samples.dtype(); }
    [[nodiscard]] std::int64_t width() const { return raster_.extent.width; }
    [[nodiscard]] std::int64_t height() const { return raster_.extent.height; }
    [[nodiscard]] int channels() const { return raster_.channels.count; }
    [[nodiscard]] bool has_alpha() const { return raster_.channels.has_alpha(); }
    /// Whether the channels are grey or RGB, with or without alpha, and not plain bands.
    [[nodiscard]] bool is_picture() const {
        return raster_.channels.meaning != detail::Meaning::bands;
    }
    [[nodiscard]] bool is_volume() const { return raster_.extent.axes == 3; }
    /// The slices of a volume, and otherwise 1.
    [[nodiscard]] std::int64_t depth() const { return raster_.extent.depth; }
    /// Along depth, height and width.
    [[nodiscard]] std::array<double, 3> spacing() const { return raster_.spacing; }
    /// A u8 for each pixel, which is 0 where the pixel is left out. Null if there is no mask.
    [[nodiscard]] Array mask() const { return raster_.mask; }

    /// This image if it is on `device`, and otherwise a copy there, which waits.
    [[nodiscard]] Image to(const Device& device) const;

    /// Copies the samples to the host, interleaved and without padding. Waits.
    template <Element T>
    [[nodiscard]] std::vector<T> read() const;

    /// Fills the caller's memory, which must hold exactly height * width * channels samples. Waits.
    template <HostRange R>
    void read_into(R&& samples) const;

private:
    friend struct detail::Access;
    detail::Raster raster_;
};

/// Copies host pixels to a new image. The memory is free again when the call returns.
Image upload(const Device& device, const ImageView& pixels);

/// Borrows host pixels as an image on a CPU device. They must outlive the image; `owner`, if given,
/// is kept alive for that long.
Image wrap(const Device& device, const ImageView& pixels, std::shared_ptr<const void> owner = {});

/// The samples with shape (height, width, channels), after the depth of a volume. They may share
/// the image's memory, so do not write to them while the image is in use.
Array to_array(const Image& image);

/// An image from samples of shape (height, width) or (height, width, channels). It may share the
/// array's memory.
Image to_image(const Array& samples);

template <Element T>
std::vector<T> Image::read() const {
    return to_array(*this).read<T>();
}

template <HostRange R>
void Image::read_into(R&& samples) const {
    to_array(*this).read_into(samples);
}

}  // namespace windrow
