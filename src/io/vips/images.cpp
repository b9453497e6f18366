#include "io/vips/images.hpp"

#include <algorithm>
#include <memory>

#include "core/images.hpp"
#include "core/interrupt.hpp"
#include "cpu/parallel.hpp"
#include "io/formats.hpp"

namespace windrow::detail {
namespace {

using vips::VImage;

/// Rows asked of libvips at a time: a multiple of the strips that its decoders work in, and few
/// enough to stay in the cache.
constexpr int strip_rows = 16;

DType dtype_of_format(VipsBandFormat format) {
    if (format == VIPS_FORMAT_UCHAR) {
        return DType::u8;
    }
    return format == VIPS_FORMAT_USHORT ? DType::u16 : DType::f32;
}

double white_of(VipsBandFormat format) {
    return format == VIPS_FORMAT_FLOAT ? 1 : vips_image_get_format_max(format);
}

void copy_rows(const VImage& source, const VImage& target, int begin, int end) {
    using Region = std::unique_ptr<VipsRegion, decltype(&g_object_unref)>;
    const Region from(vips_region_new(source.get_image()), g_object_unref);
    const Region to(vips_region_new(target.get_image()), g_object_unref);
    for (int top = begin; top < end; top += strip_rows) {
        poll_interrupt();
        const VipsRect strip{0, top, source.width(), std::min(strip_rows, end - top)};
        if (!from || !to || vips_region_image(to.get(), &strip) != 0 ||
            vips_region_prepare_to(from.get(), to.get(), &strip, 0, top) != 0) {
            throw vips::VError();
        }
    }
}

VImage borrow_memory(const ImageView& view) {
    const std::int64_t pixel_bytes = view.channels * size_of(view.dtype);
    return VImage::new_from_memory(const_cast<void*>(view.data),
                                   view.width * view.height * pixel_bytes,
                                   static_cast<int>(view.width), static_cast<int>(view.height),
                                   view.channels, band_format(view.dtype));
}

}  // namespace

VipsBandFormat band_format(DType dtype) {
    if (dtype == DType::u8) {
        return VIPS_FORMAT_UCHAR;
    }
    return dtype == DType::u16 ? VIPS_FORMAT_USHORT : VIPS_FORMAT_FLOAT;
}

Channels channels_of(const VImage& image) {
    return {image.bands(), image.has_alpha() ? Meaning::color_and_alpha : Meaning::color};
}

VImage labelled(const VImage& image, Channels channels) {
    const bool grey = channels.is_grey();
    VipsInterpretation label = grey ? VIPS_INTERPRETATION_B_W : VIPS_INTERPRETATION_sRGB;
    if (image.format() == VIPS_FORMAT_USHORT) {
        label = grey ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_RGB16;
    } else if (image.format() == VIPS_FORMAT_FLOAT && !grey) {
        label = VIPS_INTERPRETATION_scRGB;
    }
    return image.copy(VImage::option()->set("interpretation", label));
}

VImage borrow(const Image& image) {
    return labelled(borrow_memory(host_view(image)), channels_of(image));
}

Image materialise(const Device& cpu, const VImage& source, RowOrder order) {
    Image image = empty_image(cpu, source.width(), source.height(), source.bands(),
                              dtype_of_format(source.format()));
    const VImage target = borrow_memory(host_view(image));
    if (order == RowOrder::sequential) {
        copy_rows(source, target, 0, source.height());
    } else {
        cpu::parallel_for(
            cpu, source.height(), 4 * strip_rows, [&](std::int64_t begin, std::int64_t end) {
                copy_rows(source, target, static_cast<int>(begin), static_cast<int>(end));
            });
    }
    return image;
}

double white_of(const VImage& image) { return white_of(image.format()); }

VImage with_depth(const VImage& image, VipsBandFormat format) {
    if (image.format() == format) {
        return image;
    }
    const double rounding = format == VIPS_FORMAT_FLOAT ? 0 : 0.5;
    return labelled(image.linear(white_of(format) / white_of(image), rounding).cast(format),
                    channels_of(image));
}

std::span<const std::byte> blob_of(const VImage& image, const char* name) {
    std::size_t size = 0;
    const void* const data = image.get_typeof(name) != 0 ? image.get_blob(name, &size) : nullptr;
    return {static_cast<const std::byte*>(data), size};
}

VImage with_profile(const VImage& image, std::span<const std::byte> profile) {
    VImage tagged = image.copy();
    vips_image_set_blob_copy(tagged.get_image(), VIPS_META_ICC_NAME, profile.data(),
                             profile.size());
    return tagged;
}

bool is_srgb(std::span<const std::byte> profile) {
    constexpr int steps = 16;
    constexpr int spacing = 255 / (steps - 1);
    std::vector<std::uint8_t> cube;
    for (int i = 0; i < steps * steps * steps; ++i) {
        for (const int step : {i % steps, i / steps % steps, i / steps / steps}) {
            cube.push_back(step * spacing);
        }
    }
    const int channels = profile_is_for(profile, "GRAY") ? 1 : 3;
    const Device cpu = Device::cpu({.threads = 1});
    const Image before = wrap(cpu, {cube.data(), std::ssize(cube) / channels, 1, channels});
    const Image after = materialise(cpu, to_srgb(borrow(before), profile), RowOrder::sequential);
    return std::ranges::equal(cube, after.read<std::uint8_t>(),
                              [](int a, int b) { return a - b <= 1 && b - a <= 1; });
}

VImage to_srgb(const VImage& image, std::span<const std::byte> profile) {
    const Channels channels = channels_of(image);
    const bool deep = image.format() != VIPS_FORMAT_UCHAR;
    const VImage whole = with_depth(image, deep ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR);
    VImage converted =
        with_profile(channels.is_grey() ? labelled(whole, channels) : whole, profile)
            .icc_transform("srgb",
                           VImage::option()->set("embedded", true)->set("depth", deep ? 16 : 8));
    if (channels.is_grey()) {
        converted = labelled(converted.extract_band(2, VImage::option()->set("n", channels.count)),
                             channels);
    }
    converted = with_depth(converted, image.format()).copy();
    converted.remove(VIPS_META_ICC_NAME);
    return converted;
}

}  // namespace windrow::detail
