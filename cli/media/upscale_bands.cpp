#include "upscale_bands.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/images.hpp"
#include "io/stored_samples.hpp"

namespace windrow::cli {
namespace {

using detail::host_data;
using detail::Raster;

/// The bands that go through the model together.
struct Group {
    int first = 0;
    int count = 1;
};

/// Calls action(T{}, P{}) with the raster's type, and that of a picture which holds its samples.
template <class Action>
void with_types(DType dtype, const Action& action) {
    detail::with_value_type(dtype, [&]<class T>(T sample) {
        action(sample, std::conditional_t<detail::suits_picture(dtype_of<T>), T, float>{});
    });
}

/// The mask becomes alpha, under which upscale() lets nothing bleed out.
Image picture_of(const Raster& source, Group group) {
    const bool adds_alpha = source.mask && !source.channels.has_alpha();
    const int channels = group.count + (adds_alpha ? 1 : 0);
    const DType dtype = detail::suits_picture(source.dtype) ? source.dtype : DType::f32;
    const Array picture =
        Array::empty(source.device(), dtype, {source.extent.height, source.extent.width, channels});
    const Array samples = dense_samples(source);
    const std::uint8_t* const mask = source.mask ? host_data<std::uint8_t>(source.mask) : nullptr;
    with_types(source.dtype, [&]<class T, class P>(T, P) {
        const T* from = host_data<T>(samples) + group.first;
        P* to = host_data<P>(picture);
        for (std::int64_t i = 0; i < source.extent.pixels(); ++i, to += channels) {
            std::fill_n(to, channels, 0);
            if (mask == nullptr || mask[i] != 0) {
                to[channels - 1] = static_cast<P>(detail::white_of(dtype));
                std::copy_n(from + (i * source.channels.count), group.count, to);
            }
        }
    });
    return to_image(picture);
}

void put_back(const Image& picture, Group group, const Raster& result) {
    const Array samples = to_array(picture);
    with_types(result.dtype, [&]<class T, class P>(T, P) {
        const auto convert = [](P value) {
            if constexpr (std::is_same_v<T, P>) {
                return value;
            } else {
                using Limits = std::numeric_limits<T>;
                return static_cast<T>(
                    std::fmin(std::fmax(std::round(double{value}), Limits::min()), Limits::max()));
            }
        };
        const P* from = host_data<P>(samples);
        T* const to = host_data<T>(result.samples) + group.first;
        for (std::int64_t i = 0; i < result.extent.pixels(); ++i, from += picture.channels()) {
            std::transform(from, from + group.count, to + (i * result.channels.count), convert);
        }
    });
}

/// Each pixel takes the mask under its centre.
Array scaled_mask(const Array& flags, const PartOfResult& part) {
    const auto& [before, source, after, result] = part;
    Array mask = Array::empty(flags.device(), DType::u8, {result.rows(), result.width()});
    auto* to = host_data<std::uint8_t>(mask);
    const auto under = [](std::int64_t at, std::int64_t now, std::int64_t then) {
        return ((2 * at) + 1) * then / (2 * now);
    };
    for (std::int64_t y = result.begin[1]; y < result.end[1]; ++y) {
        const std::uint8_t* const row =
            host_data<std::uint8_t>(flags) +
            source.index(0, under(y, after.height, before.height), source.begin[2]);
        for (std::int64_t x = result.begin[2]; x < result.end[2]; ++x) {
            *to++ = row[under(x, after.width, before.width) - source.begin[2]];
        }
    }
    return mask;
}

}  // namespace

Image upscale_bands(const Image& image, bool starts_with_rgb,
                    const std::function<Image(const Image&)>& enlarge,
                    const std::optional<PartOfResult>& part) {
    if (image.is_picture() && !image.mask()) {
        return enlarge(image);
    }
    const Raster& source = detail::any_raster_of(image);
    const int leading = starts_with_rgb ? 3 : 1;
    Raster result;
    for (Group group{0, image.is_picture() ? image.channels() : leading};
         group.first < image.channels(); group = {group.first + group.count, 1}) {
        const Image enlarged = enlarge(picture_of(source, group));
        if (!result.samples) {
            detail::RasterFormat format = source;
            format.extent = {enlarged.width(), enlarged.height()};
            result = detail::empty_raster(source.device(), format);
        }
        put_back(enlarged, group, result);
    }
    if (source.mask) {
        using detail::large::whole_of;
        result.mask = scaled_mask(
            source.mask, part.value_or(PartOfResult{source.extent, whole_of(source.extent),
                                                    result.extent, whole_of(result.extent)}));
    }
    return detail::image_of(result);
}

}  // namespace windrow::cli
