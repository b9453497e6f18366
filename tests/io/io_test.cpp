// The library's own calls. The Python tests beside this hold the formats against other decoders.
#include <gtest/gtest.h>

#include <filesystem>
#include <windrow/bands.hpp>
#include <windrow/io.hpp>

#include "support/data.hpp"
#include "support/devices.hpp"

namespace windrow {
namespace {

namespace fs = std::filesystem;
using test::throws;

class Files : public testing::Test {
protected:
    void SetUp() override {
        folder_ = fs::temp_directory_path() / ("windrow-" + std::to_string(std::random_device()()));
        fs::create_directory(folder_);
    }
    void TearDown() override { fs::remove_all(folder_); }

    fs::path folder_;
};

TEST_F(Files, AnImageGoesFromAnyDeviceToAFileAndBack) {
    const auto samples = test::random_values<std::uint16_t>(13 * 7 * 4);
    for (const Device& device : test::all_devices()) {
        SCOPED_TRACE(test::describe(device));
        write_image(folder_ / "a.png", upload(device, {samples.data(), 13, 7, 4, DType::u16}));
        const ImageFile file = read_image(device, folder_ / "a.png");
        EXPECT_EQ(file.image.device(), device);
        EXPECT_EQ(file.image.width(), 13);
        EXPECT_EQ(file.image.read<std::uint16_t>(), samples);
        EXPECT_TRUE(file.profile.empty());
    }
}

TEST_F(Files, BorrowedRowsAreWrittenWithoutTheirPadding) {
    const std::vector<std::uint8_t> bottom_up{3, 4, 99, 1, 2, 99};
    write_image(folder_ / "a.tif", wrap(Device::cpu(), {&bottom_up[3], 2, 2, 1, DType::u8, -3}));
    EXPECT_EQ(read_image(Device::cpu(), folder_ / "a.tif").image.read<std::uint8_t>(),
              (std::vector<std::uint8_t>{1, 2, 3, 4}));
}

TEST_F(Files, LabelsOfEveryFormatServeAsAMask) {
    const std::vector<std::uint32_t> labels{0, 1, 256, 0, 65'535, 7};
    for (const char* const name : {"a.npy", "a.png", "a.tif"}) {
        write_labels(folder_ / name, upload(test::gpu(), labels, {2, 3}));
        const Array mask = read_mask(test::gpu(), folder_ / name);
        EXPECT_EQ(mask.shape(), (Shape{2, 3})) << name;
        EXPECT_EQ(mask.read<std::uint8_t>(), (std::vector<std::uint8_t>{0, 1, 1, 0, 1, 1})) << name;
    }
}

TEST_F(Files, AVolumeAndItsLabelsKeepTheirSpacingFromAnyDevice) {
    const auto samples = test::random_values<std::int16_t>(3 * 4 * 5 * 2);
    const auto labels = test::random_values<std::uint32_t>(3 * 4 * 5);
    const std::array spacing{2.5, 0.5, 0.25};
    for (const Device& device : test::all_devices()) {
        SCOPED_TRACE(test::describe(device));
        const Image scan = volume(upload(device, samples, {3, 4, 5, 2}), {spacing, {}});
        write_image(folder_ / "a.tif", scan);
        const ImageFile file = read_image(device, folder_ / "a.tif", {.volume = true});
        EXPECT_EQ(file.image.read<std::int16_t>(), samples);
        EXPECT_EQ(file.image.spacing(), spacing);

        write_labels_of(file, folder_ / "b.tif", upload(device, labels, {3, 4, 5}));
        const Image written = read_image(device, folder_ / "b.tif", {.volume = true}).image;
        EXPECT_EQ(written.read<std::uint32_t>(), labels);
        EXPECT_EQ(written.spacing(), spacing);
    }
}

TEST_F(Files, MaskedBandsAreAPictureUnlessDataIsAskedFor) {
    const Device cpu = Device::cpu();
    const std::vector<std::int16_t> samples{-5, 6, 7, 8};
    const std::vector<std::uint8_t> mask{1, 0, 1, 1};
    write_image(folder_ / "a.tif",
                bands(upload(test::gpu(), samples, {2, 2}), {upload(test::gpu(), mask, {2, 2})}));
    const Image data = read_image(cpu, folder_ / "a.tif", {.as_data = true}).image;
    EXPECT_EQ(data.read<std::int16_t>(), samples);
    EXPECT_EQ(data.mask().read<std::uint8_t>(), mask);

    const ImageFile picture = read_image(cpu, folder_ / "a.tif");
    EXPECT_EQ(picture.image.read<float>(), (std::vector<float>{-5, 6, 7, 8}));
    EXPECT_FALSE(picture.image.mask());
    EXPECT_EQ(picture.notes.size(), 1U);
}

TEST_F(Files, ARefusalHasItsCodeAndLeavesNoFile) {
    const Device cpu = Device::cpu();
    const Array labels = upload(cpu, std::vector<std::uint32_t>{1, 65'536}, {1, 2});
    const Image image = to_image(Array::zeros(cpu, DType::u8, {2, 2}));
    const fs::path png = folder_ / "a.png";
    EXPECT_TRUE(throws(ErrorCode::unsupported, "65536", [&] { write_labels(png, labels); }));
    EXPECT_TRUE(throws(ErrorCode::unsupported, "labels must end in",
                       [&] { write_labels(folder_ / "a.jpg", labels); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "got u32 of shape (2",
                       [&] { write_labels(png, labels.reshape({2})); }));
    EXPECT_TRUE(throws(ErrorCode::unsupported, "must end in",
                       [&] { write_image(folder_ / "a.pdf", image); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "ICC profile",
                       [&] { write_image(png, image, {.profile = {std::byte{1}}}); }));
    EXPECT_TRUE(throws(ErrorCode::io, "cannot read", [&] { return read_image(cpu, png); }));
    EXPECT_TRUE(fs::is_empty(folder_));

    write_image(png, image);
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "2x2",
                       [&] { return read_image(cpu, png, {.max_pixels = 3}); }));
}

}  // namespace
}  // namespace windrow
