#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/access.hpp"
#include "core/arrays.hpp"
#include "core/rasters.hpp"

namespace windrow::detail {
namespace {

// So that a coordinate, and one a little outside the raster, fits in 32 signed bits.
constexpr std::int64_t max_side = std::int64_t{1} << 30;

Shape shape_of(const RasterFormat& format) {
    const Extent& extent = format.extent;
    return extent.axes == 3
               ? Shape{extent.depth, extent.height, extent.width, format.channels.count}
               : Shape{extent.height, extent.width, format.channels.count};
}

std::string size_text(const Extent& extent) {
    return concat(extent.width, "x", extent.height,
                  extent.axes == 3 ? concat("x", extent.depth) : "");
}

void check_format(std::string_view operation, const RasterFormat& format) {
    const auto [least, most] =
        std::minmax({format.extent.width, format.extent.height, format.extent.depth});
    if (least < 1) {
        fail(ErrorCode::invalid_argument, operation,
             ": the image is empty; it must be at least 1x1, got ", size_text(format.extent));
    }
    if (most > max_side) {
        fail(ErrorCode::limit_exceeded, operation, ": an image's side is at most ", max_side,
             ", got ", size_text(format.extent));
    }
    const Channels channels = format.channels;
    if (channels.meaning == Meaning::bands) {
        require(channels.count >= 1, operation, ": there must be a band, got ", channels.count);
    } else {
        require(channels.is_grey() || channels.is_rgb(), operation,
                ": an image has 1 to 4 channels, got ", channels.count);
        require(
            format.dtype == DType::u8 || format.dtype == DType::u16 || format.dtype == DType::f32,
            operation, ": an image's samples are u8, u16 or f32, got ", format.dtype);
    }
    for (const double step : format.spacing) {
        require(std::isfinite(step) && step > 0, operation, ": a spacing must be above 0, got ",
                step);
    }
    checked_elements(operation, shape_of(format));
}

/// The rows with their stride filled in.
HostRows checked_rows(std::string_view operation, const RasterFormat& format, HostRows rows) {
    check_format(operation, format);
    const std::int64_t dense = format.row_bytes();
    if (rows.row_stride == 0) {
        rows.row_stride = dense;
    }
    require(rows.row_stride >= dense || rows.row_stride <= -dense, operation, ": a row has ", dense,
            " bytes, but row_stride is ", rows.row_stride);
    require(rows.data != nullptr, operation, ": the pixels are a null pointer");
    return rows;
}

HostRows rows_of(const Raster& raster) { return {host_bytes(raster.samples), raster.row_stride}; }

}  // namespace

Raster empty_raster(const Device& device, const RasterFormat& format) {
    check_format("image", format);
    return {format, Array::empty(device, format.dtype, shape_of(format)), format.row_bytes()};
}

Raster empty_like(const Raster& raster) {
    Raster empty = empty_raster(raster.device(), raster);
    empty.mask = raster.mask;
    return empty;
}

Raster upload_raster(const Device& device, const RasterFormat& format, HostRows rows) {
    rows = checked_rows("upload", format, rows);
    const std::int64_t dense = format.row_bytes();
    const auto* const top = static_cast<const std::byte*>(rows.data);
    Raster raster = empty_raster(device, format);
    write_from(raster.samples, [&](std::byte* destination, std::int64_t begin, std::int64_t end) {
        while (begin < end) {
            const std::int64_t column = begin % dense;
            const std::int64_t run =
                rows.row_stride == dense ? end - begin : std::min(end - begin, dense - column);
            std::memcpy(destination, top + (begin / dense * rows.row_stride) + column, run);
            destination += run;
            begin += run;
        }
    });
    return raster;
}

Raster wrap_raster(const Device& device, const RasterFormat& format, HostRows rows,
                   std::shared_ptr<const void> owner) {
    rows = checked_rows("wrap", format, rows);
    require(rows.row_stride % size_of(format.dtype) == 0, "wrap: row_stride ", rows.row_stride,
            " is not aligned for ", format.dtype, "; use upload()");
    const bool dense = rows.row_stride == format.row_bytes();
    const Shape shape =
        dense ? shape_of(format) : Shape{1, format.extent.width, format.channels.count};
    const std::span bytes(static_cast<const std::byte*>(rows.data),
                          (dense ? format.extent.rows() : 1) * format.row_bytes());
    return {format, wrap(device, bytes, format.dtype, shape, std::move(owner)), rows.row_stride};
}

Raster raster_over(std::string_view operation, const Array& samples, const RasterFormat& format) {
    check_format(operation, format);
    check_host_type(samples.dtype(), format.dtype);
    return {format, samples.reshape(shape_of(format)), format.row_bytes()};
}

Array dense_samples(const Raster& raster) {
    return raster.row_stride == raster.row_bytes()
               ? raster.samples
               : upload_raster(raster.device(), raster, rows_of(raster)).samples;
}

Raster moved_to(const Device& device, const Raster& raster) {
    if (device == raster.device()) {
        return raster;
    }
    Raster moved = raster.device().is_gpu()
                       ? Raster{raster, raster.samples.to(device), raster.row_stride}
                       : upload_raster(device, raster, rows_of(raster));
    moved.mask = raster.mask ? raster.mask.to(device) : Array();
    return moved;
}

RasterView host_view(const Raster& raster) {
    return {{host_bytes(raster.samples), raster.extent.width, raster.extent.height,
             raster.channels.count, raster.dtype, raster.row_stride},
            raster.channels.meaning};
}

}  // namespace windrow::detail
