#include <numeric>

#include "core/images.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

using namespace detail;

TEST(Channels, MeanWhatTheyStateWhateverTheirNumber) {
    const Channels rgba = Channels::of_picture(4);
    EXPECT_TRUE(rgba.has_alpha() && rgba.is_rgb() && rgba.colors() == 3);
    const Channels grey_and_alpha = Channels::of_picture(2);
    EXPECT_TRUE(grey_and_alpha.has_alpha() && grey_and_alpha.is_grey());
    for (const int count : {1, 2, 3, 4, 9}) {
        const Channels bands{count, Meaning::bands};
        EXPECT_FALSE(bands.has_alpha() || bands.is_rgb() || bands.is_grey());
        EXPECT_EQ(bands.colors(), count);
    }
}

TEST(Raster, AVolumeOfBandsWithPaddedRowsKeepsItsFormatOnEveryDevice) {
    const RasterFormat format{{.width = 2, .height = 3, .depth = 4, .axes = 3},
                              {5, Meaning::bands},
                              DType::i32,
                              {3, 1, 1}};
    std::vector<std::int32_t> padded_rows(12 * 11);
    std::iota(padded_rows.begin(), padded_rows.end(), 0);
    std::vector<std::int32_t> expected = padded_rows;
    std::erase_if(expected, [](std::int32_t value) { return value % 11 == 10; });

    const Raster borrowed = wrap_raster(Device::cpu(), format, {padded_rows.data(), 11 * 4});
    for (const Device& device : all_devices()) {
        const Raster moved = moved_to(Device::cpu(), moved_to(device, borrowed));
        EXPECT_TRUE(moved.extent == format.extent && moved.channels == format.channels);
        EXPECT_EQ(moved.spacing, format.spacing);
        EXPECT_EQ(dense_samples(moved).shape(), (Shape{4, 3, 2, 5}));
        EXPECT_EQ(dense_samples(moved).read<std::int32_t>(), expected);
    }
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "the image is a volume",
                       [&] { return raster_of(image_of(borrowed)); }));
}

TEST(Raster, ABadFormatIsNamed) {
    const auto refused = [](const RasterFormat& format, const std::string& words) {
        return throws(ErrorCode::invalid_argument, words,
                      [&] { return empty_raster(Device::cpu(), format); });
    };
    EXPECT_TRUE(refused({{2, 2, 0, 3}, {1, Meaning::bands}}, "2x2x0"));
    EXPECT_TRUE(refused({{2, 2}, {0, Meaning::bands}}, "a band"));
    EXPECT_TRUE(refused({{2, 2}, {5, Meaning::color}}, "1 to 4 channels"));
    EXPECT_TRUE(refused({{2, 2}, {1, Meaning::bands}, DType::u8, {1, 0, 1}}, "spacing"));
}

}  // namespace
}  // namespace windrow::test
