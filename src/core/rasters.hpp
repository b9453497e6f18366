#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <windrow/image.hpp>
#include <windrow/raster.hpp>

// Makes and reads rasters. Their rows have no padding, except in one of wrap_raster(), which keeps
// the caller's stride. The slices of a volume follow each other as further rows.
namespace windrow::detail {

/// Samples in host memory.
struct HostRows {
    const void* data = nullptr;
    std::int64_t row_stride = 0;  ///< As in ImageView.
};

/// A raster on a CPU device, for loops. `height` is that of one slice, and `row_stride` is never 0.
struct RasterView : ImageView {
    Meaning meaning = Meaning::bands;
};

inline Channels channels_of(const RasterView& view) { return {view.channels, view.meaning}; }

/// A raster whose contents are unspecified.
Raster empty_raster(const Device& device, const RasterFormat& format);

/// It has the same mask.
Raster empty_like(const Raster& raster);

/// Copies host memory to a new raster.
Raster upload_raster(const Device& device, const RasterFormat& format, HostRows rows);

/// Borrows host memory, on a CPU device.
Raster wrap_raster(const Device& device, const RasterFormat& format, HostRows rows,
                   std::shared_ptr<const void> owner = {});

/// Shares the memory of an array that has as many samples.
Raster raster_over(std::string_view operation, const Array& samples, const RasterFormat& format);

/// With shape (height, width, channels), after the depth if there is one. Copies padded rows.
Array dense_samples(const Raster& raster);

/// The raster itself if it is on `device`, and otherwise a copy there, which waits.
Raster moved_to(const Device& device, const Raster& raster);

RasterView host_view(const Raster& raster);

/// A row of a host_view(). Only a raster that the operation has just made may be written.
template <class T>
T* row(const ImageView& view, std::int64_t y) {
    auto* const top = static_cast<std::byte*>(const_cast<void*>(view.data));
    return reinterpret_cast<T*>(top + (y * view.row_stride));
}

}  // namespace windrow::detail
