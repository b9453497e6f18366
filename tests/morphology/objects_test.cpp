// From a threshold to separate objects.
#include <algorithm>
#include <numeric>
#include <windrow/bands.hpp>
#include <windrow/morphology.hpp>
#include <windrow/regions.hpp>

#include "support/instruction_sets.hpp"
#include "voxels.hpp"

namespace windrow::test {
namespace {

constexpr auto invalid = ErrorCode::invalid_argument;

bool is_on_border(const Voxels& voxels, int i) {
    return voxels.neighbours(i).size() < 2 * voxels.shape().size();
}

TEST(Otsu, SplitsWhereTheClassesLieFarthestApart) {
    for (const auto& [dtype, low] :
         {std::pair(DType::u8, 3), {DType::i16, -900}, {DType::u32, 70000}}) {
        Voxels samples = noise({1, 30, 30}, low, low + 90);
        std::ranges::transform(samples.values, noise(samples.sides, 0, 2, 5).values,
                               samples.values.begin(),
                               [](double a, double b) { return a + (37 * b * b); });
        const Voxels mask = sprinkled(samples.sides, 2, false);
        double expected = 0;
        double widest = 0;
        for (int threshold = low; threshold < low + 230; ++threshold) {
            std::array<double, 2> count{};
            std::array<double, 2> sum{};
            for (int i = 0; i < samples.size(); ++i) {
                count[samples.values[i] > threshold ? 1 : 0] += mask.values[i];
                sum[samples.values[i] > threshold ? 1 : 0] += mask.values[i] * samples.values[i];
            }
            const double spread =
                count[0] * count[1] * std::pow((sum[0] / count[0]) - (sum[1] / count[1]), 2);
            expected = spread > widest ? threshold : expected;
            widest = spread > widest ? spread : widest;
        }
        for (const Device& device : twins()) {
            EXPECT_EQ(
                otsu_threshold(bands(samples.on(device, dtype), {mask.on(device, DType::u8)})),
                expected);
        }
    }
}

TEST(Otsu, GivesTheMiddleOfABinForFloatsAndRefusesWhatHasNoThreshold) {
    for (const Device& device : twins()) {
        const auto threshold = [&](const std::vector<float>& values) {
            return otsu_threshold(bands(upload(device, values, {1, std::ssize(values)})));
        };
        EXPECT_EQ(threshold({0, 20, 250, 256}), 20.5);
        EXPECT_EQ(threshold({7, 7}), 7);
        EXPECT_TRUE(throws(invalid, "NaN", [&] { return threshold({1, NAN}); }));
        const Array zeros = Array::zeros(device, DType::u8, {2, 2});
        EXPECT_TRUE(
            throws(invalid, "no pixel", [&] { return otsu_threshold(bands(zeros, {zeros})); }));
    }
}

TEST(VolumeComponents, AreThePlateausInRasterOrder) {
    for (const auto& [values, dtype] : {std::pair(sprinkled({9, 8, 70}, 5, true), DType::u8),
                                        {sprinkled({5, 6, 97}, 30, false), DType::u8},
                                        {noise({7, 9, 64}, 0, 6), DType::u16},
                                        {noise({6, 1, 33}, -1, 1), DType::i32}}) {
        for (const auto [connectivity, steps] : {std::pair(6, 1), {18, 2}, {26, 3}}) {
            const std::vector<double> expected =
                renumbered(plateaus(values, steps), [&](int i) { return values.values[i] == 0; });
            const auto check = [&](const Device& device) {
                const Components found =
                    connected_components(values.on(device, dtype), {connectivity});
                EXPECT_EQ(numbers_of(found.labels), expected) << describe(device) << connectivity;
                EXPECT_EQ(numbers_of(found.count)[0], std::ranges::max(expected));
            };
            check(gpu());
            for_each_instruction_set([&] { check(Device::cpu()); });
        }
    }
}

TEST(VolumeComponents, AreTheSameOnManyThreadsAndWorkgroups) {
    const Voxels flags = sprinkled({50, 60, 70}, 9, true);
    const auto labels = [&](const Device& device) {
        return connected_components(flags.on(device, DType::u8), {26}).labels.read<std::uint32_t>();
    };
    const auto expected = labels(Device::cpu({.threads = 1}));
    EXPECT_TRUE(labels(Device::cpu({.threads = 2})) == expected);
    EXPECT_TRUE(labels(restricted_gpu()) == expected);
}

TEST(FillHoles, SetsWhatHasNoPathToTheBorder) {
    for (const Voxels& flags :
         {sprinkled({1, 40, 70}, 2, true), sprinkled({8, 9, 35}, 4, false),
          sprinkled({1, 20, 64}, 2, false), noise({1, 3, 3}, 1, 1), noise({1, 5, 1}, 0, 1)}) {
        std::vector<double> expected = renumbered(
            plateaus(flags), [&](int i) { return flags.values[i] == 0 && is_on_border(flags, i); });
        std::ranges::replace_if(expected, [](double label) { return label != 0; }, 1);
        for (const Device& device : twins()) {
            EXPECT_EQ(numbers_of(fill_holes(flags.on(device, DType::u32))), expected);
        }
    }
}

TEST(DropRegions, NumbersThoseThatAreLeft) {
    const Voxels flags = sprinkled({1, 40, 50}, 2, true);
    const std::vector<int> pieces = plateaus(flags);
    const std::vector<double> expected = renumbered(pieces, [&](int i) {
        const auto area = std::ranges::count(pieces, pieces[i]);
        return flags.values[i] == 0 || area < 3 || area > 20 || is_on_border(flags, i);
    });
    for (const Device& device : twins()) {
        const Regions left = drop_regions(connected_components(flags.on(device, DType::u8)),
                                          {.min_area = 3, .max_area = 20, .border = true});
        EXPECT_EQ(numbers_of(left.labels()), expected);
        EXPECT_EQ(left.count(), std::ranges::max(expected));
    }
}

std::vector<double> plain_distances(const Voxels& flags, const std::array<double, 3>& spacing) {
    std::vector<double> distances(flags.size(), INFINITY);
    for (int clear = 0; clear < flags.size(); ++clear) {
        for (int i = 0; flags.values[clear] == 0 && i < flags.size(); ++i) {
            const auto along = [&](int axis) {
                return std::pow((flags.place(i)[axis] - flags.place(clear)[axis]) * spacing[axis],
                                2);
            };
            distances[i] = std::min(distances[i], std::sqrt(along(0) + along(1) + along(2)));
        }
    }
    return distances;
}

TEST(DistanceTransform, IsExact) {
    Voxels corner = noise({1, 3, 5000}, 1, 1);
    corner.values[0] = 0;
    for (const Voxels& flags :
         {sprinkled({1, 37, 45}, 9, false), sprinkled({1, 210, 130}, 3000, false), corner,
          sprinkled({1, 700, 3}, 300, false), sprinkled({90, 80, 5}, 4000, false),
          sprinkled({6, 7, 33}, 20, false), noise({1, 40, 3}, 1, 1), noise({1, 1, 1}, 0, 0)}) {
        for (const auto& [spacing, is_whole] : {std::pair(std::array{1.0, 1.0, 1.0}, true),
                                                {{2.5, 0.5, 1.0}, true},
                                                {{3.14159, 1.0, 0.70711}, false}}) {
            SCOPED_TRACE(testing::Message() << flags.size() << " pixels, spacing " << spacing[0]);
            const DistanceOptions options{{spacing.end() - flags.shape().size(), spacing.end()}};
            const std::vector<double> expected = plain_distances(flags, spacing);
            const auto check = [&](const Device& device) {
                const auto found =
                    numbers_of(distance_transform(flags.on(device, DType::u8), options));
                const auto agrees = [&](double a, double b) {
                    return a == static_cast<float>(b) || (!is_whole && std::abs(a - b) < 1e-6 * b);
                };
                EXPECT_TRUE(std::ranges::equal(found, expected, agrees)) << describe(device);
            };
            check(gpu());
            for_each_instruction_set([&] { check(Device::cpu()); });
        }
    }
}

TEST(LocalMaxima, AreWholePlateausWithNothingHigherNearby) {
    struct Case {
        Voxels heights;
        DType dtype;
        MaximaOptions options;
        Place reach;
        bool is_masked = false;
    };
    const std::map<int, int> steps{{4, 1}, {8, 2}, {18, 2}, {26, 3}};
    for (Case given : std::vector<Case>{
             {noise({1, 40, 50}, 0, 3), DType::u8, {}, {0, 1, 1}},
             {noise({1, 40, 50}, 0, 9), DType::u8, {.radius = 2, .connectivity = 8}, {0, 2, 2}},
             {noise({1, 5, 5}, 4, 4), DType::u8, {}, {0, 1, 1}},
             {noise({9, 10, 11}, -20, 9),
              DType::f32,
              {.radius = 2, .spacing = {5, 1, 1}},
              {1, 2, 2},
              true},
             {noise({9, 10, 11}, -20, 9), DType::f32, {.connectivity = 26}, {1, 1, 1}, true},
             {noise({9, 10, 11}, 0, 1), DType::u8, {.connectivity = 18}, {1, 1, 1}, true}}) {
        const Voxels mask = sprinkled(given.heights.sides, 4, false);
        Voxels counted = given.heights;
        for (int i = 0; given.is_masked && i < counted.size(); ++i) {
            counted.values[i] = mask.values[i] != 0 ? counted.values[i] : -INFINITY;
        }
        const auto expected =
            renumbered(plateaus(counted, steps.at(given.options.connectivity)), [&](int i) {
                bool is_lower = std::isinf(counted.values[i]);
                counted.around(i, given.reach, [&](int other, Place) {
                    is_lower = is_lower || counted.values[other] > counted.values[i];
                });
                return is_lower;
            });
        EXPECT_GT(std::ranges::max(expected), 0);
        for (const Device& device : twins()) {
            given.options.mask = given.is_masked ? mask.on(device, DType::u8) : Array();
            const Components peaks =
                local_maxima(given.heights.on(device, given.dtype), given.options);
            EXPECT_EQ(numbers_of(peaks.labels), expected) << describe(device);
            EXPECT_EQ(numbers_of(peaks.count)[0], std::ranges::max(expected));
        }
    }
}

std::vector<double> plain_watershed(const Voxels& heights, const Voxels& seeds,
                                    const Voxels& mask) {
    using Cost = std::pair<double, int>;
    std::vector<Cost> costs(heights.size(), {INFINITY, 0});
    std::vector<int> parents(heights.size(), -1);
    std::vector<int> open(heights.size());
    std::iota(open.begin(), open.end(), 0);
    for (std::size_t next = 0; next < open.size(); ++next) {
        const int i = open[next];
        const std::vector<int> around = heights.neighbours(i);
        parents[i] = std::ranges::min(around, {}, [&](int other) { return costs[other]; });
        const auto [level, steps] = costs[parents[i]];
        const bool is_own = seeds.values[i] != 0 || heights.values[i] > level;
        const Cost cost = is_own ? Cost(heights.values[i], 0) : Cost(level, steps + 1);
        if (mask.values[i] != 0 && cost < costs[i]) {
            costs[i] = cost;
            open.insert(open.end(), around.begin(), around.end());
        }
    }
    std::vector<double> labels(heights.size());
    for (int i = 0; i < heights.size(); ++i) {
        int at = i;
        while (std::isfinite(costs[at].first) && seeds.values[at] == 0 && labels[at] == 0) {
            at = parents[at];
        }
        labels[i] = labels[at] != 0 ? labels[at] : seeds.values[at] * mask.values[at];
    }
    return labels;
}

Voxels numbered_seeds(Place sides, int every) {
    Voxels seeds = sprinkled(sides, every, true, 7);
    for (int i = 0; i < seeds.size(); ++i) {
        seeds.values[i] *= 1 + (i % 23);
    }
    return seeds;
}

TEST(Watershed, FollowsThePathsOfLeastCost) {
    for (const auto& [heights, dtype, masked_every] :
         {std::tuple(noise({1, 70, 100}, 0, 3), DType::u8, 0),
          {noise({1, 130, 75}, 5, 5), DType::u8, 0},
          {noise({1, 70, 67}, -90000, 90000), DType::f32, 3},
          {noise({1, 1, 900}, -9, 9), DType::f32, 400},
          {noise({19, 18, 35}, -20, 20), DType::i16, 2}}) {
        const Voxels seeds = numbered_seeds(heights.sides, 150);
        const Voxels mask = masked_every != 0 ? sprinkled(heights.sides, masked_every, false)
                                              : noise(heights.sides, 1, 1);
        const std::vector<double> expected = plain_watershed(heights, seeds, mask);
        for (const Device& device : twins()) {
            const Array labels =
                watershed(heights.on(device, dtype), seeds.on(device, DType::u32),
                          {masked_every != 0 ? mask.on(device, DType::u8) : Array()});
            EXPECT_TRUE(numbers_of(labels) == expected) << describe(device) << heights.size();
        }
    }
}

TEST(Watershed, HandsAMazeToTheHost) {
    // One corridor that winds through the whole image, with a seed at each end.
    Voxels walls{{1, 191, 32}};
    for (int i = 0; i < walls.size(); ++i) {
        const auto [z, y, x] = walls.place(i);
        walls.values[i] = x % 2 == 1 && y != (x % 4 == 1 ? 190 : 0) ? 9 : 0;
    }
    Voxels seeds{walls.sides};
    seeds.values[0] = 1;
    walls.values[31] = 20;
    seeds.values[31] = 2;
    const std::vector<double> expected = plain_watershed(walls, seeds, noise(walls.sides, 1, 1));
    for (const Device& device : twins()) {
        const Array labels = watershed(walls.on(device, DType::u8), seeds.on(device, DType::u32));
        EXPECT_TRUE(labels.device() == device);
        EXPECT_TRUE(numbers_of(labels) == expected);
    }
}

TEST(Morphology, TakesAnImagesComparisonAsFlatAndNamesBadInput) {
    const Array flags = sprinkled({1, 6, 7}, 4, false).on(Device::cpu(), DType::u8);
    const Array grey = flags.reshape({6, 7, 1});
    const Array distances = distance_transform(grey);
    EXPECT_EQ(numbers_of(distances), numbers_of(distance_transform(flags)));
    EXPECT_EQ(fill_holes(grey).shape(), flags.shape());
    EXPECT_EQ(watershed(distances, local_maxima(distances, {.mask = grey}).labels, {grey}).shape(),
              flags.shape());
    EXPECT_TRUE(throws(invalid, "flags must be integers", [&] { return fill_holes(distances); }));
    EXPECT_TRUE(
        throws(invalid, "each of 2 axes", [&] { return distance_transform(flags, {{1, 1, 1}}); }));
    EXPECT_TRUE(throws(invalid, "seeds must be u32", [&] { return watershed(distances, flags); }));
    EXPECT_TRUE(throws(invalid, "got (42)", [&] { return local_maxima(flags.reshape({42})); }));
}

}  // namespace
}  // namespace windrow::test
