#include <algorithm>
#include <cmath>
#include <limits>
#include <windrow/filters.hpp>
#include <windrow/levels.hpp>

#include "support/data.hpp"
#include "support/devices.hpp"
#include "support/instruction_sets.hpp"

namespace windrow::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Words = std::vector<std::uint16_t>;
using Floats = std::vector<float>;

constexpr float infinity = std::numeric_limits<float>::infinity();

template <class T>
Image picture(const Device& device, const std::vector<T>& samples, int channels = 1,
              std::int64_t height = 1) {
    const std::int64_t width = std::ssize(samples) / channels / height;
    return upload(device, ImageView{samples.data(), width, height, channels, dtype_of<T>});
}

Array row_mask(const Device& device, const std::vector<std::uint32_t>& flags) {
    return upload(device, flags).reshape({1, std::ssize(flags)});
}

Bytes bytes_of(const Image& levels) { return levels.read<std::uint8_t>(); }

template <class T>
void expect_nearest_levels(const Device& device, int channels, ValueRange range, double opaque) {
    const std::vector samples = random_values<T>(std::int64_t{37} * 11 * channels);
    const Image image = picture(device, samples, channels, 11);
    const Bytes levels = bytes_of(to_levels(image, {.range = range}));
    ASSERT_EQ(levels.size(), samples.size());
    for (std::int64_t i = 0; i < std::ssize(samples); ++i) {
        const double color = 255 * (samples[i] - range.low) / (range.high - range.low);
        const double alpha = samples[i] == 0 ? 0 : std::max(255 * (samples[i] / opaque), 1.0);
        const bool is_alpha = image.has_alpha() && i % channels == channels - 1;
        ASSERT_NEAR(levels[i], std::clamp(is_alpha ? alpha : color, 0.0, 255.0), 0.5001) << i;
    }
}

TEST(Levels, AreTheNearestInAStatedRange) {
    for (const Device& device : all_devices()) {
        SCOPED_TRACE(describe(device));
        for (const int channels : {2, 3}) {
            expect_nearest_levels<std::uint8_t>(device, channels, {20, 200.5}, 255);
            expect_nearest_levels<std::uint16_t>(device, channels, {-900, 50'000}, 65'535);
            expect_nearest_levels<float>(device, channels, {0.1, 0.8}, 1);
        }
    }
}

TEST(Levels, AreTheSameBytesOnBothSidesOfEveryStepAndPastOneBinding) {
    // Each half level, and its neighbours, in rows that do not start on a word.
    Floats samples(std::size_t{1001} * 300);
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const float toward = i % 2 == 0 ? infinity : -infinity;
        samples[i] = static_cast<float>(i % 521) / 510;
        for (std::size_t step = 0; step < i % 5; ++step) {
            samples[i] = std::nextafter(samples[i], toward);
        }
    }
    const Image image = picture(Device::cpu(), samples, 1, 300);
    const Image deep = picture(Device::cpu(), random_values<std::uint16_t>(603'603), 3, 201);
    const LevelsOptions options{.range = ValueRange{1000, 1510}};
    const Bytes of_floats = bytes_of(to_levels(image.to(gpu())));
    const Bytes of_deep = bytes_of(to_levels(deep.to(restricted_gpu()), options));
    for_each_instruction_set([&] {
        EXPECT_EQ(bytes_of(to_levels(image)), of_floats);
        EXPECT_EQ(bytes_of(to_levels(deep, options)), of_deep);
    });
}

TEST(Levels, StretchOnlyWhatDoesNotSuitItsType) {
    for (const Device& device : all_devices()) {
        SCOPED_TRACE(describe(device));
        const auto expect = [&](const auto& samples, const Bytes& levels, bool stretched) {
            const Image image = picture(device, samples);
            EXPECT_EQ(bytes_of(to_levels(image)), levels);
            EXPECT_EQ(unusual_range(image).has_value(), stretched);
        };
        expect(Bytes{3, 4, 9}, {3, 4, 9}, false);
        expect(Words{3 * 257, 4 * 257, 9 * 257}, {3, 4, 9}, false);
        expect(Floats{-0.0F, 4 / 255.0F, 9 / 255.0F}, {0, 4, 9}, false);
        expect(Words{0, 1000, 20'000}, {0, 4, 78}, false);
        expect(Floats{-0.05F, 0.4F, 1.05F}, {0, 102, 255}, false);
        expect(Words{3 * 257, (4 * 257) + 1, 8 * 257}, {0, 51, 255}, true);
        expect(Floats{-0.01F, 0, 4 / 255.0F}, {0, 99, 255}, true);
        expect(Floats{200, 220, 300}, {0, 51, 255}, true);
    }
}

TEST(Levels, HiddenPixelsHaveNoSay) {
    for (const Device& device : all_devices()) {
        SCOPED_TRACE(describe(device));
        const Array mask = row_mask(device, {256, 0, 0, 1, 1});
        const Image floats = picture(device, Floats{200, std::nanf(""), infinity, 220, 300});
        EXPECT_EQ(bytes_of(to_levels(floats, {.mask = mask})), (Bytes{0, 0, 255, 51, 255}));
        EXPECT_EQ(unusual_range(floats, mask).value_or(ValueRange{}).high, 300);

        EXPECT_FALSE(unusual_range(picture(device, Words{257, 1, 2, 514, 0}), mask));
        EXPECT_TRUE(unusual_range(picture(device, Words{258, 0, 0, 514, 0}), mask));
        EXPECT_EQ(bytes_of(to_levels(picture(device, Words{257, 1, 300, 0, 514, 65'535}, 2))),
                  (Bytes{1, 1, 1, 0, 2, 255}));
    }
}

TEST(Levels, RefuseBadInput) {
    const Device cpu = Device::cpu();
    const Image image = picture(cpu, Floats{0, std::nanf("")});
    const auto refuses = [](const std::string& words, const Image& input,
                            const LevelsOptions& options) {
        return throws(ErrorCode::invalid_argument, words,
                      [&] { return to_levels(input, options); });
    };
    EXPECT_TRUE(refuses("image must be", {}, {}));
    EXPECT_TRUE(refuses("must be finite outside the mask", image, {.range = ValueRange{}}));
    EXPECT_TRUE(refuses("range must be", image, {.range = ValueRange{1, 1}}));
    EXPECT_TRUE(
        refuses("must have shape (1, 2)", picture(cpu, Bytes{1, 2}), {.mask = row_mask(cpu, {1})}));
}

TEST(Bilateral, MeasuresColourInLevelsOfItsRange) {
    Words samples = random_values<std::uint16_t>(400);
    for (std::uint16_t& sample : samples) {
        sample %= 65'535 / 15;
    }
    const Image image = picture(Device::cpu(), samples, 1, 20);
    const auto filtered = [&](const DenoiseOptions& options) {
        return denoise(image, options).read<std::uint16_t>();
    };
    const Words in_range =
        filtered({.sigma_color = 32, .range = ValueRange{8, 8 + (65'535 / 16.0)}});
    EXPECT_EQ(in_range, filtered({.sigma_color = 2}));
    EXPECT_NE(in_range, filtered({.sigma_color = 32}));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "bilateral: range must be",
                       [&] { return bilateral(image, {.range = ValueRange{0, infinity}}); }));
}

}  // namespace
}  // namespace windrow::test
