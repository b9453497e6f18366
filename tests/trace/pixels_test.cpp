#include "trace/pixels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "gpu/testing.hpp"
#include "pictures.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

using detail::tracing::calm_mask;
using detail::tracing::to_rgba8;

// Wider than two of the widest vectors, and taller than one task.
constexpr int width = 131;
constexpr int height = 70;

template <class Sample>
void expect_rgba8(int channels, double white_level) {
    std::mt19937 random(channels);
    std::vector<Sample> samples;
    std::vector<std::uint8_t> expected;
    for (int pixel = 0; pixel < width * height; ++pixel) {
        std::array<std::uint8_t, 4> levels{};
        for (int c = 0; c < channels; ++c) {
            levels[c] = random();
            const double off_centre = white_level == 255 ? 0 : 0.4 * (pixel % 3 - 1);
            samples.push_back(static_cast<Sample>(std::clamp(levels[c] + off_centre, 0.0, 255.0) *
                                                  white_level / 255));
        }
        const std::uint8_t alpha = channels % 2 == 0 ? levels[channels - 1] : 255;
        for (int c = 0; c < 3; ++c) {
            expected.push_back(alpha == 0 ? 0 : levels[channels < 3 ? 0 : c]);
        }
        expected.push_back(alpha);
    }
    for (const Device& device : all_devices()) {
        const Image image =
            upload(device, ImageView{samples.data(), width, height, channels, dtype_of<Sample>});
        EXPECT_EQ(to_rgba8(image).read<std::uint8_t>(), expected)
            << describe(device) << ", " << channels;
    }
}

TEST(TracePixels, EveryTypeAndChannelCountRoundsToRgba8) {
    for (int channels = 1; channels <= 4; ++channels) {
        expect_rgba8<std::uint8_t>(channels, 255);
        expect_rgba8<std::uint16_t>(channels, 65535);
        expect_rgba8<float>(channels, 1);
    }
}

TEST(TracePixels, FloatsOutOfRangeAreClampedAndNanIsBlack) {
    const float infinity = std::numeric_limits<float>::infinity();
    const std::array samples{-1.F, 7.F, std::nanf(""), infinity, -infinity, -0.F};
    for (const Device& device : all_devices()) {
        EXPECT_EQ(to_rgba8(upload(device, ImageView{samples.data(), 2, 1, 3, DType::f32}))
                      .read<std::uint8_t>(),
                  (std::vector<std::uint8_t>{0, 255, 0, 255, 255, 0, 0, 255}));
    }
}

TEST(TracePixels, TheCalmMaskFollowsItsDefinition) {
    std::mt19937 random = generator(5);
    const Picture picture = draw(
        width, height,
        [&](double x, double y) {
            const auto jitter = [&](double base) {
                return static_cast<std::uint8_t>(base + (random() % 12 == 0 ? random() % 6 : 0));
            };
            return Rgba{jitter(x), jitter(y * y / 22), jitter(90), jitter(x < 60 ? 250 : 100)};
        },
        1);
    const auto sample = [&](int x, int y, int c) {
        const Rgba p = picture.at(std::clamp(x, 0, width - 1), std::clamp(y, 0, height - 1));
        return c == 3 ? p.a : std::array{p.r, p.g, p.b}[c] * (p.a + 1) / 256;
    };
    std::vector<std::uint32_t> expected(width * height, 1);
    for (int i = 0; i < width * height * 9 * 4; ++i) {
        const auto [x, y, dx, dy, c] =
            std::array{i / 36 % width, i / 36 / width, (i / 4 % 3) - 1, (i / 12 % 3) - 1, i % 4};
        const int mean = (sample(x + dx, y + dy, c) + sample(x - dx, y - dy, c) + 1) / 2;
        if (std::abs(sample(x + dx, y + dy, c) - sample(x, y, c)) > 5 ||
            std::abs(mean - sample(x, y, c)) > 2) {
            expected[i / 36] = 0;
        }
    }
    ASSERT_NEAR(static_cast<double>(std::ranges::count(expected, 1)) / (width * height), 0.5, 0.4);
    for (const Device& device : all_devices()) {
        EXPECT_EQ(calm_mask(picture.on(device), {5, 2}).read<std::uint32_t>(), expected)
            << describe(device);
    }
}

TEST(TracePixels, AFailedAllocationAtAnyStepThrowsAndLeaksNothing) {
    const Picture picture = draw(
        40, 40, [](double x, double y) { return std::hypot(x - 20, y - 20) < 12 ? red : white; });
    const Device device = restricted_gpu();
    const Image image = picture.on(device);
    const std::string expected = to_svg(trace(image));
    const std::int64_t live = device.counters().live_bytes;
    for (int skip = 0;; ++skip) {
        detail::gpu::inject_allocation_failure(device, skip);
        try {
            EXPECT_EQ(to_svg(trace(image)), expected);
            EXPECT_GT(skip, 2);
            break;
        } catch (const Error& error) {
            EXPECT_EQ(error.code(), ErrorCode::out_of_memory);
            device.wait();
            EXPECT_EQ(device.counters().live_bytes, live);
        }
    }
    detail::gpu::inject_allocation_failure(device, -1);
}

}  // namespace
}  // namespace windrow::test
