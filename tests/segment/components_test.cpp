#include <algorithm>
#include <random>
#include <windrow/components.hpp>

#include "segment/definitions.hpp"
#include "support/devices.hpp"
#include "support/needs_gpu.hpp"

namespace windrow::test {
namespace {

template <class T>
void expect_flood_fill(const std::vector<T>& values, int width) {
    const int height = static_cast<int>(values.size()) / width;
    std::vector<Device> devices = all_devices();
    devices.push_back(restricted_gpu());
    for (const int connectivity : {4, 8}) {
        const Labels expected = flood_fill(values, width, connectivity == 8);
        for (const Device& device : devices) {
            SCOPED_TRACE(testing::Message() << describe(device) << ", " << width << "x" << height
                                            << ", connectivity " << connectivity);
            const Components found = connected_components(upload(device, values, {height, width}),
                                                          {.connectivity = connectivity});
            EXPECT_EQ(found.labels.shape(), (Shape{height, width}));
            EXPECT_TRUE(found.labels.read<std::uint32_t>() == expected);
            EXPECT_EQ(found.count.read<std::uint32_t>(), Labels{std::ranges::max(expected)});
        }
    }
}

/// Mostly the first of `kinds` values, so that it forms long winding pieces.
template <class T>
std::vector<T> speckle(int pixels, unsigned kinds) {
    std::mt19937 random(pixels);
    std::vector<T> values(pixels);
    for (T& value : values) {
        value = static_cast<T>(random() % 100 < 40 ? -1 : random() % kinds);
    }
    return values;
}

TEST(Components, MatchAFloodFillAtSizesThatFitNoTile) {
    for (const auto& [width, height] :
         {std::pair{1, 1}, {1, 200}, {200, 1}, {64, 64}, {65, 33}, {129, 95}, {401, 307}}) {
        expect_flood_fill(speckle<std::int32_t>(width * height, 3), width);
    }
}

TEST(Components, ReadEightAndSixteenBitValues) {
    expect_flood_fill(speckle<std::uint8_t>(67 * 45, 2), 67);
    expect_flood_fill(speckle<std::uint16_t>(67 * 45, 2), 67);
}

TEST(Components, FollowOnePieceThatWindsThroughEveryTile) {
    constexpr int width = 301;
    constexpr int height = 260;
    Labels snake(width * height);
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            snake[(y * width) + x] = x % 2 == 0 || y == (x % 4 == 1 ? height - 1 : 0) ? 7 : 0;
        }
    }
    expect_flood_fill(snake, width);
}

TEST(Components, CountNoneInBackgroundAndOneInAFlatImage) {
    expect_flood_fill(Labels(100 * 90, 0), 100);
    expect_flood_fill(Labels(100 * 90, 5), 100);
}

TEST(Components, RefuseBadInput) {
    const Device cpu = Device::cpu();
    const auto refuses = [](const std::string& words, const Array& values, int connectivity) {
        return throws(ErrorCode::invalid_argument, words,
                      [&] { return connected_components(values, {.connectivity = connectivity}); });
    };
    EXPECT_TRUE(refuses("4 or 8 for shape (2, 2), got 6", Array::zeros(cpu, DType::u8, {2, 2}), 6));
    EXPECT_TRUE(refuses("integers, got f32", Array::zeros(cpu, DType::f32, {2, 2}), 4));
    EXPECT_TRUE(refuses("6, 18 or 26 for shape", Array::zeros(cpu, DType::u8, {2, 3, 4}), 8));
    EXPECT_TRUE(refuses("got (2, 3, 4, 5)", Array::zeros(cpu, DType::u8, {2, 3, 4, 5}), 4));
    EXPECT_TRUE(refuses("got none", Array(), 4));
    needs_gpu();
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "connected_components", [] {
        return connected_components(Array::zeros(restricted_gpu(), DType::u8, {600, 600}));
    }));
}

}  // namespace
}  // namespace windrow::test
