// The whole job of finding objects.
#include <algorithm>
#include <numeric>
#include <set>
#include <windrow/bands.hpp>
#include <windrow/filters.hpp>

#include "morphology/objects.hpp"
#include "support/instruction_sets.hpp"
#include "voxels.hpp"

namespace windrow::test {
namespace {

using detail::choose_level;
using detail::find_objects;

/// Two that touch, one alone and one that is cut by the border. The first has a dark middle.
constexpr std::array<Place, 4> centres{{{0, 20, 20}, {0, 22, 37}, {0, 45, 70}, {0, 58, 12}}};

/// Discs of radius 10 and of brightness 100, on a noisy slope that rises further than that.
Voxels discs(int slope) {
    Voxels image = noise({1, 61, 93}, 0, 10);
    for (int i = 0; i < image.size(); ++i) {
        const auto [z, y, x] = image.place(i);
        const auto within = [&](Place centre, int radius) {
            return std::hypot(y - centre[1], x - centre[2]) <= radius;
        };
        const bool is_lit = !within(centres[0], 3) &&
                            std::ranges::any_of(centres, [&](Place at) { return within(at, 10); });
        const auto level = (slope * x / 93) + (is_lit ? 100 : 0);
        image.values[i] += static_cast<double>(level);
    }
    return image;
}

Voxels mapped(Voxels voxels, double gain, double offset) {
    for (double& value : voxels.values) {
        value = (gain * value) + offset;
    }
    return voxels;
}

void expect_the_discs(const Regions& found) {
    ASSERT_EQ(found.count(), 4);
    const Voxels labels{{1, 61, 93}, numbers_of(found.labels())};
    std::set<double> seen;
    for (const Place centre : centres) {
        const double label = labels.values[labels.index(centre)];
        seen.insert(label);
        EXPECT_NEAR(std::ranges::count(labels.values, label), centre[1] == 58 ? 205 : 310, 25);
    }
    EXPECT_EQ(seen, (std::set<double>{1, 2, 3, 4}));
}

TEST(Objects, AreTheSameOnEveryDeviceInAnyTypeAndLight) {
    struct Case {
        DType dtype;
        double gain;
        double offset;
    };
    for (const auto [dtype, gain, offset] : {Case{DType::u8, 1, 0},
                                             {DType::i16, -250, 30000},
                                             {DType::u32, 3, 4e9},
                                             {DType::f32, -1e-3, 7}}) {
        SCOPED_TRACE(name_of(dtype));
        const Voxels image = mapped(discs(120), gain, offset);
        const auto find = [&](const Device& device) {
            return find_objects(bands(image.on(device, dtype)), {.diameter = 20, .dark = gain < 0})
                .regions;
        };
        const Regions on_gpu = find(gpu());
        expect_the_discs(on_gpu);
        for_each_instruction_set([&] {
            EXPECT_EQ(numbers_of(find(Device::cpu()).labels()), numbers_of(on_gpu.labels()));
        });
    }
}

TEST(Objects, NeedNoDiameterAndAreNotFoundInNoise) {
    const Device cpu = Device::cpu();
    const detail::Objects found = find_objects(bands(discs(20).on(cpu, DType::u8)));
    EXPECT_NEAR(found.diameter, 20, 1);
    expect_the_discs(found.regions);
    for (const int high : {0, 200}) {
        const Image empty = bands(noise({1, 200, 200}, 0, high).on(cpu, DType::u8));
        EXPECT_EQ(find_objects(empty, {.diameter = 20}).regions.count(), 0);
    }
}

// Their levels have one hump, as those of noise have.
TEST(Objects, AreFoundWhereTheyArePacked) {
    const Image lumps =
        gaussian(bands(noise({1, 200, 200}, 0, 255).on(Device::cpu(), DType::f32)), {3});
    EXPECT_GT(find_objects(lumps, {.diameter = 12}).regions.count(), 80);
}

TEST(Objects, FillOnlyHolesThatAreNoLargerThanOne) {
    Voxels plate = noise({1, 20, 40}, 9, 9);
    for (int i = 0; i < plate.size(); ++i) {
        const auto [z, y, x] = plate.place(i);
        plate.values[i] =
            y >= 5 && y < 15 && x >= 5 && x < 21 && x != 12 ? 0 : 9;  // 70 and 80 pixels.
    }
    for (const Device& device : twins()) {
        const Regions found =
            find_objects(bands(plate.on(device, DType::u8)),
                         {.diameter = 10, .sigma = 0, .threshold = 5, .split = false})
                .regions;
        EXPECT_EQ(std::ranges::count(numbers_of(found.labels()), 0), 80);
    }
}

TEST(Objects, LeaveOutWhatIsTransparentAndAverageColours) {
    const Voxels grey = discs(0);
    std::vector<std::uint8_t> pixels;
    for (int i = 0; i < grey.size(); ++i) {
        const bool is_hidden = grey.place(i)[2] > 55;
        const auto blue = static_cast<std::uint8_t>(grey.values[i]);
        pixels.insert(pixels.end(), {static_cast<std::uint8_t>(is_hidden ? 255 : 9), 0, blue,
                                     static_cast<std::uint8_t>(is_hidden ? 0 : 1)});
    }
    std::vector<std::vector<double>> labels;
    for (const Device& device : twins()) {
        const Regions found =
            find_objects(upload(device, {pixels.data(), 93, 61, 4}), {.diameter = 20}).regions;
        EXPECT_EQ(found.count(), 3);
        labels.push_back(numbers_of(found.labels()));
    }
    EXPECT_EQ(labels[0], labels[1]);
}

TEST(Objects, LieStrictlyBeyondAGivenThreshold) {
    Voxels ramp{{1, 1, 200}};
    std::iota(ramp.values.begin(), ramp.values.end(), 20);
    const Image image = bands(ramp.on(Device::cpu(), DType::u8));
    for (const bool dark : {false, true}) {
        for (int threshold = 18; threshold < 222; ++threshold) {
            const Regions found =
                find_objects(image,
                             {.diameter = 1, .dark = dark, .threshold = threshold, .split = false})
                    .regions;
            ASSERT_EQ(std::ranges::count(numbers_of(found.labels()), 1),
                      std::clamp(dark ? threshold - 20 : 219 - threshold, 0, 200))
                << threshold << (dark ? ", dark" : "");
        }
    }
}

TEST(Objects, AreSplitInTheUnitOfAVolumesSpacing) {
    Voxels balls{{9, 24, 40}};
    for (int i = 0; i < balls.size(); ++i) {
        const auto [z, y, x] = balls.place(i);
        balls.values[i] = std::hypot(3 * (z - 4), y - 12, std::abs(x - 20) - 8) <= 9 ? 1 : 0;
    }
    std::vector<std::vector<double>> labels;
    for (const Device& device : twins()) {
        const Image image = volume(balls.on(device, DType::u8), {{0.301, 0.1, 0.1}});
        const Regions found = find_objects(image, {.diameter = 1.8}).regions;
        EXPECT_EQ(found.count(), 2);
        labels.push_back(numbers_of(found.labels()));
    }
    EXPECT_EQ(labels[0], labels[1]);
}

TEST(Objects, AFewBrightOnesDoNotHideTheDim) {
    detail::LevelCounts counts(65536);
    counts[1000] = 8000;
    counts[9000] = 1500;
    counts[14000] = 400;
    counts[25000] = 100;
    EXPECT_EQ(choose_level(counts, {}), 5001);
}

}  // namespace
}  // namespace windrow::test
