#include "large/scratch.hpp"

#include <utility>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/images.hpp"

namespace windrow::detail::large {

ScratchImage::ScratchImage(std::unique_ptr<Scratch> scratch, RasterFormat format, std::int64_t rows)
    : scratch_(std::move(scratch)),
      format_(std::move(format)),
      rows_(rows > 0 ? rows : format_.extent.rows()) {}

template <class Move>
void ScratchImage::for_each_row(const Box& part, const Raster& raster, const Move& move) const {
    const Extent& extent = format_.extent;
    const auto move_plane = [&](std::byte* data, std::int64_t pixel_bytes, std::int64_t start) {
        const std::int64_t bytes = part.width() * pixel_bytes;
        part.for_each_row([&](std::int64_t z, std::int64_t y) {
            const std::int64_t row = ((z * extent.height) + y) % rows_;
            move(start + (((row * extent.width) + part.begin[2]) * pixel_bytes),
                 std::span(std::exchange(data, data + bytes), bytes));
        });
    };
    const Array samples = dense_samples(raster);
    move_plane(host_bytes(samples), format_.pixel_bytes(), 0);
    if (raster.mask) {
        move_plane(host_bytes(raster.mask), 1, rows_ * format_.row_bytes());
    }
}

void ScratchImage::write(const Box& part, const Image& image) {
    has_mask_ = static_cast<bool>(image.mask());
    format_.origins = any_raster_of(image).origins;
    for_each_row(part, any_raster_of(image), [&](std::int64_t offset, std::span<std::byte> bytes) {
        scratch_->write(offset, bytes);
    });
}

Image ScratchImage::read(const Device& cpu, const Box& part) const {
    Raster raster = empty_raster(cpu, format_of(format_, part));
    if (has_mask_) {
        raster.mask = Array::empty(cpu, DType::u8, pixel_shape(raster.extent));
    }
    for_each_row(part, raster, [&](std::int64_t offset, std::span<std::byte> bytes) {
        scratch_->read(offset, bytes);
    });
    return image_of(raster);
}

}  // namespace windrow::detail::large
