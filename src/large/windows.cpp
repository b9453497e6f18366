#include "large/windows.hpp"

#include <cstring>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"

namespace windrow::detail::large {
namespace {

/// Box::for_each_row(), on the device's threads.
void on_rows(const Device& cpu, const Box& box,
             const std::function<void(std::int64_t z, std::int64_t y)>& visit) {
    const std::int64_t height = box.sides()[1];
    cpu::parallel_for(cpu, box.rows(), ceil_div(cpu::copy_grain, box.width()),
                      [&](std::int64_t top, std::int64_t bottom) {
                          for (std::int64_t row = top; row < bottom; ++row) {
                              visit(box.begin[0] + (row / height), box.begin[1] + (row % height));
                          }
                      });
}

void copy_part(const Array& from, const Box& window, const Array& to, const Box& part) {
    const std::int64_t pixel_bytes = capacity_bytes(to) / part.pixels();
    const std::int64_t left = part.begin[2];
    on_rows(from.device(), part, [&](std::int64_t z, std::int64_t y) {
        std::memcpy(host_bytes(to) + (part.index(z, y, left) * pixel_bytes),
                    host_bytes(from) + (window.index(z, y, left) * pixel_bytes),
                    part.width() * pixel_bytes);
    });
}

}  // namespace

Image crop(const Image& image, const Box& window, const Box& part) {
    if (part == window) {
        return image;
    }
    const Raster& source = any_raster_of(image);
    Raster cropped = empty_raster(image.device(), format_of(source, part));
    copy_part(dense_samples(source), window, cropped.samples, part);
    cropped.mask = source.mask ? crop(source.mask, window, part) : Array();
    return image_of(cropped);
}

Array crop(const Array& values, const Box& window, const Box& part) {
    if (part == window) {
        return values;
    }
    const Point sides = part.sides();
    const Array cropped = Array::empty(values.device(), values.dtype(),
                                       Shape(sides.end() - values.rank(), sides.end()));
    copy_part(values, window, cropped, part);
    return cropped;
}

Image mirrored(const Image& image, const Mirrors& mirrors) {
    Raster raster = any_raster_of(image);
    const Box box = whole_of(raster.extent);
    raster.samples = mirrored(dense_samples(raster), box, mirrors);
    raster.row_stride = raster.row_bytes();
    raster.mask = raster.mask ? mirrored(raster.mask, box, mirrors) : Array();
    return image_of(raster);
}

Array mirrored(const Array& values, const Box& box, const Mirrors& mirrors) {
    if (mirrors == Mirrors{}) {
        return values;
    }
    const Array turned = Array::empty(values.device(), values.dtype(), values.shape());
    const std::int64_t pixel_bytes = capacity_bytes(values) / box.pixels();
    const std::int64_t row_bytes = pixel_bytes * box.width();
    const auto across = [&](int axis, std::int64_t at) {
        return mirrors[axis] ? box.begin[axis] + box.end[axis] - 1 - at : at;
    };
    on_rows(values.device(), box, [&](std::int64_t z, std::int64_t y) {
        std::byte* to = host_bytes(turned) + (box.index(z, y, box.begin[2]) * pixel_bytes);
        const std::byte* const from =
            host_bytes(values) +
            (box.index(across(0, z), across(1, y), box.begin[2]) * pixel_bytes);
        const std::int64_t step = mirrors[2] ? pixel_bytes : row_bytes;
        for (std::int64_t offset = row_bytes - step; offset >= 0; offset -= step, to += step) {
            std::memcpy(to, from + offset, step);
        }
    });
    return turned;
}

Array visible_flags(const Raster& raster) {
    if (!raster.channels.has_alpha()) {
        return raster.mask;
    }
    const Array flags = Array::empty(raster.device(), DType::u8, pixel_shape(raster.extent));
    const Array samples = dense_samples(raster);
    const std::uint8_t* const mask = raster.mask ? host_data<std::uint8_t>(raster.mask) : nullptr;
    auto* const visible = host_data<std::uint8_t>(flags);
    const std::int64_t step = raster.channels.count;
    with_sample_type(raster.dtype, [&]<class T>(T) {
        const T* const alpha = host_data<const T>(samples) + raster.channels.colors();
        for (std::int64_t i = 0, pixels = raster.extent.pixels(); i < pixels; ++i) {
            visible[i] = (mask == nullptr || mask[i] != 0) && alpha[i * step] > 0 ? 1 : 0;
        }
    });
    return flags;
}

}  // namespace windrow::detail::large
