// Each call on an image honours its mask, or refuses masks, bands and volumes under its own name.
#include <functional>
#include <map>
#include <windrow/windrow.hpp>

#include "support/devices.hpp"

namespace windrow::test {
namespace {

using Floats = std::vector<float>;
using Call = std::function<Array(const Image&)>;

constexpr std::int64_t side = 12;

Shape shape_of(bool is_volume) { return is_volume ? Shape{2, side, side} : Shape{side, side}; }

/// value(index) for each pixel.
Array filled(bool is_volume, DType dtype, const std::function<std::int32_t(std::int32_t)>& value) {
    std::vector<std::int32_t> values((is_volume ? 2 : 1) * side * side);
    for (std::int32_t i = 0; i < std::ssize(values); ++i) {
        values[i] = value(i);
    }
    return cast(upload(Device::cpu(), values, shape_of(is_volume)), dtype);
}

bool is_shown(std::int32_t index) { return index % side > 2 && index != 77; }

/// A picture, bands and a volume, whose masked pixels hold `nodata`.
std::vector<Image> masked_images(std::int32_t nodata) {
    const auto samples = [&](bool is_volume) {
        return filled(is_volume, DType::u16,
                      [&](std::int32_t i) { return is_shown(i) ? 99 + (i * i % 999) : nodata; });
    };
    const Array mask = filled(false, DType::u8, is_shown);
    return {masked(to_image(samples(false)), mask), bands(samples(false), {mask}),
            volume(samples(true), {{2, 1, 1}, filled(true, DType::u8, is_shown)})};
}

Array labels_over(const Image& image) {
    return filled(image.is_volume(), DType::u32, [](std::int32_t i) { return 1 + (i / 24); });
}

/// The samples in the mask, which the image must have kept.
Array shown(const Image& image) {
    const Array samples = cast(to_array(image), DType::f32);
    return compact(samples.reshape({image.mask().size(), image.channels()}),
                   image.mask().reshape({image.mask().size()}));
}

Array number(double value) { return upload(Device::cpu(), Floats{static_cast<float>(value)}); }

TEST(MaskedPixels, HaveNoEffectOnAnyCall) {
    const std::map<std::string, Call> calls{
        {"median", [](const Image& image) { return shown(median(image)); }},
        {"bilateral", [](const Image& image) { return shown(bilateral(image)); }},
        {"denoise", [](const Image& image) { return shown(denoise(image)); }},
        {"gaussian", [](const Image& image) { return shown(gaussian(image)); }},
        {"dilate", [](const Image& image) { return shown(dilate(image)); }},
        {"erode", [](const Image& image) { return shown(erode(image)); }},
        {"to_levels", [](const Image& image) { return shown(to_levels(image)); }},
        {"to_rgb", [](const Image& image) { return shown(to_rgb(image)); }},
        {"otsu_threshold", [](const Image& image) { return number(otsu_threshold(image)); }},
        {"band_ranges", [](const Image& image) { return number(band_ranges(image)[0].high); }},
        {"value_range", [](const Image& image) { return number(value_range(image).high); }},
        {"unusual_range",
         [](const Image& image) {
             return number(unusual_range(image).value_or(ValueRange{}).high);
         }},
        {"superpixels", [](const Image& image) { return superpixels(image, {.count = 6}).labels; }},
        {"slic", [](const Image& image) { return slic(image, {.count = 6}).labels; }},
        {"region_stats",
         [](const Image& image) { return region_stats(labels_over(image), image).variance; }},
        {"mean_colors",
         [](const Image& image) { return shown(mean_colors(labels_over(image), image)); }},
        {"draw_boundaries",
         [](const Image& image) { return shown(draw_boundaries(labels_over(image), image)); }},
        {"merge_regions",
         [](const Image& image) {
             return merge_regions(labels_over(image), image, {.tolerance = 9}).labels();
         }},
        {"MergeTree",
         [](const Image& image) { return MergeTree(labels_over(image), image).cut(3).labels(); }},
    };
    const std::vector<Image> dark = masked_images(0);
    const std::vector<Image> bright = masked_images(65535);
    for (const auto& [name, call] : calls) {
        for (std::size_t kind = 0; kind < dark.size(); ++kind) {
            EXPECT_EQ(cast(call(dark[kind]), DType::f32).read<float>(),
                      cast(call(bright[kind]), DType::f32).read<float>())
                << name << " of image " << kind;
        }
    }
}

TEST(Resize, RefusesMasksAndVolumesByName) {
    for (const Image& image : masked_images(0)) {
        EXPECT_TRUE(throws(ErrorCode::invalid_argument,
                           image.is_volume() ? "resize: volumes" : "resize: masks",
                           [&] { resize(image, 4, 4); }));
    }
}

TEST(CallsOnWholePictures, RefuseMasksBandsAndVolumesByName) {
    const std::map<std::string, std::function<void(const Image&)>> calls{
        {"trace", [](const Image& image) { trace(image); }},
        {"cut_tiles", [](const Image& image) { cut_tiles(image, std::vector{Rect{0, 0, 4, 4}}); }},
        {"map_tiles",
         [](const Image& image) { map_tiles(image, [](const Array& tiles) { return tiles; }); }},
    };
    for (const auto& [name, call] : calls) {
        for (const Image& image : masked_images(0)) {
            const char* const cause =
                image.is_picture() ? ": cannot leave pixels out" : ": needs a picture";
            EXPECT_TRUE(throws(ErrorCode::invalid_argument, name + cause, [&] { call(image); }));
        }
    }
}

}  // namespace
}  // namespace windrow::test
