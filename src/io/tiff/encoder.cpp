#include "io/tiff/encoder.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/rasters.hpp"
#include "io/deflate.hpp"

namespace windrow::detail {
namespace {

/// Null if nothing is left out.
const std::uint8_t* mask_row(const BlockSource& source, std::int64_t y) {
    const Raster& raster = *source.raster;
    return raster.mask ? host_data<const std::uint8_t>(raster.mask) +
                             ((source.pixels.top + y) * raster.extent.width) + source.pixels.left
                       : nullptr;
}

template <class T>
T next_to(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        return std::nextafter(value, value == 0 ? T{1} : T{0});
    } else {
        return static_cast<T>(value > 0 ? value - 1 : value + 1);
    }
}

template <class T>
void agree_with_mask(T* pixel, int colors, bool is_left_out, const Missing<T>& missing, T nodata) {
    if constexpr (std::is_same_v<T, double>) {
        std::replace_if(pixel, pixel + colors, [](T value) { return std::isnan(value); }, nodata);
    }
    if (is_left_out == missing.pixel(pixel, colors)) {
        return;
    }
    if (is_left_out) {
        std::fill_n(pixel, colors, nodata);
    } else {
        std::replace(pixel, pixel + colors, nodata, next_to(nodata));
    }
}

template <class Stored, class Held>
std::string encode(const BlockEncoding& encoding, const BlockSource& source) {
    const Raster& raster = *source.raster;
    const RasterView view = host_view(raster);
    const PixelWindow& pixels = source.pixels;
    const int samples = encoding.samples;
    const Missing<Stored> missing(encoding.nodata);
    const std::optional<Stored> nodata = missing.value();
    std::vector<Stored> block(source.block_width * source.block_height * samples);
    for (std::int64_t y = 0; y < pixels.height; ++y) {
        const Held* const from = row<const Held>(view, pixels.top + y) +
                                 (pixels.left * view.channels) + source.first_band;
        Stored* const to = &block[y * source.block_width * samples];
        const std::int64_t count = pixels.width * samples;
        const std::int64_t step = view.channels / samples;  // A page has one band, or all.
        if (std::is_same_v<Stored, Held> && step == 1) {
            std::memcpy(to, from, count * sizeof(Stored));
        } else {
            for (std::int64_t i = 0; i < count; ++i) {
                to[i] = from[i * step];
            }
        }
        if constexpr (std::is_same_v<Stored, double>) {
            for (std::int64_t i = 0; i < count && !raster.origins.empty(); ++i) {
                to[i] += raster.origins[source.first_band + (i % samples)];
            }
        }
        // Without a mask, the samples alone say where there is no data.
        if (const std::uint8_t* const mask = mask_row(source, y); mask != nullptr && nodata) {
            const int colors = std::min(samples, raster.channels.colors());
            for (std::int64_t x = 0; x < pixels.width; ++x) {
                agree_with_mask(to + (x * samples), colors, mask[x] == 0, missing, *nodata);
            }
        }
        if constexpr (sizeof(Stored) <= 2) {
            for (std::int64_t i = count - 1; encoding.predicts && i >= samples; --i) {
                to[i] = static_cast<Stored>(to[i] - to[i - samples]);
            }
        }
    }
    const auto bytes = std::as_bytes(std::span(block));
    return encoding.compresses
               ? zlib_compress(raster.device(), bytes)
               : std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

}  // namespace

std::string encode_block(const BlockEncoding& encoding, const BlockSource& source) {
    if (encoding.type.is_wide()) {
        return encode<double, float>(encoding, source);
    }
    return with_value_type(source.raster->dtype,
                           [&]<class T>(T) { return encode<T, T>(encoding, source); });
}

std::string encode_mask(const BlockSource& source) {
    const std::int64_t stride = ceil_div(source.block_width, 8);
    std::vector<std::byte> bits(stride * source.block_height, std::byte{0xff});
    bool leaves_out = false;
    for (std::int64_t y = 0; y < source.pixels.height; ++y) {
        const std::uint8_t* const mask = mask_row(source, y);
        for (std::int64_t x = 0; x < source.pixels.width; ++x) {
            if (mask[x] == 0) {
                bits[(y * stride) + (x / 8)] ^= std::byte{0x80} >> (x % 8);
                leaves_out = true;
            }
        }
    }
    return leaves_out ? zlib_compress(source.raster->device(), bits) : "";
}

std::string encode_full_mask(const Device& cpu, std::int64_t block_width,
                             std::int64_t block_height) {
    return zlib_compress(cpu,
                         std::vector(ceil_div(block_width, 8) * block_height, std::byte{0xff}));
}

}  // namespace windrow::detail
