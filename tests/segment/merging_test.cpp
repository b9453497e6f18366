// Merging by variance: merge_regions(), MergeTree, and oversampled superpixels.
#include <cmath>
#include <map>
#include <windrow/regions.hpp>

#include "segment/scenes.hpp"

namespace windrow::test {
namespace {

constexpr auto invalid = ErrorCode::invalid_argument;
constexpr ValueRange whole_range{0, 255};

Labels labels_of(const Regions& regions) { return regions.labels().read<std::uint32_t>(); }

template <class Label>
Scene<std::uint32_t> label_map(int width, int height, const Label& label) {
    return draw<std::uint32_t>(width, height, 1, [&](int x, int y, int) { return label(x, y); });
}

Array on(const Device& device, const Scene<std::uint32_t>& labels) {
    return upload(device, labels.samples, {labels.height, labels.width});
}

/// The labels, after checking that they are the same on every device.
Labels merged_everywhere(const Scene<std::uint32_t>& labels, const Scene<>& scene,
                         std::int64_t count) {
    Labels first;
    for (const Device& device :
         {Device::cpu({.threads = 1}), Device::cpu({.threads = 4}), gpu(), restricted_gpu()}) {
        const Regions merged =
            merge_regions(on(device, labels), scene.on(device), {.count = count});
        first = first.empty() ? labels_of(merged) : first;
        EXPECT_TRUE(labels_of(merged) == first) << describe(device);
        EXPECT_EQ(merged.count(), std::ranges::max(first)) << describe(device);
    }
    return first;
}

/// Whether each fine label lies within one coarse label.
bool is_nested(const Labels& fine, const Labels& coarse) {
    std::map<std::uint32_t, std::uint32_t> became;
    for (std::size_t i = 0; i < fine.size(); ++i) {
        if (became.try_emplace(fine[i], coarse[i]).first->second != coarse[i]) {
            return false;
        }
    }
    return true;
}

using Pair = std::pair<std::uint32_t, std::uint32_t>;

/// What merging each pair of neighbours costs, by the manual's formula.
std::map<Pair, double> plain_costs(const Labels& labels, const Scene<>& scene) {
    std::map<std::uint32_t, std::vector<Point>> pixels;
    std::map<Pair, double> costs;
    for (int i = 0; i < std::ssize(labels); ++i) {
        pixels[labels[i]].push_back(lab_point(scene, i));
        for (const int j :
             {i % scene.width == 0 ? i : i - 1, i < scene.width ? i : i - scene.width}) {
            if (labels[i] != labels[j]) {
                ++costs[std::minmax(labels[i], labels[j])];
            }
        }
    }
    const auto entropy = [](const std::vector<Point>& points) {
        const auto n = static_cast<double>(points.size());
        double total = 0;
        for (const int c : {2, 3, 4}) {
            double mean = 0, square = 0;
            for (const Point& point : points) {
                mean += point[c] / n;
                square += point[c] * point[c] / n;
            }
            total += n * (c == 2 ? 2 : 1) *
                     std::log(((square - (mean * mean)) * (c == 2 ? 1 : 6.25)) + 30);
        }
        return total;
    };
    for (auto& [pair, cost] : costs) {
        std::vector<Point> both = pixels[pair.first];
        both.insert(both.end(), pixels[pair.second].begin(), pixels[pair.second].end());
        const auto a = static_cast<double>(pixels[pair.first].size());
        const auto b = static_cast<double>(pixels[pair.second].size());
        const double rise =
            entropy(both) - entropy(pixels[pair.first]) - entropy(pixels[pair.second]);
        cost = (rise + (0.2 * a * b / (a + b))) * std::sqrt(std::min(a, b)) / cost;
    }
    return costs;
}

TEST(MergeByVariance, TakesTheCheapestPairOfAFewRegions) {
    // With this few, a round is one merge, or several that cost almost the same.
    for (unsigned seed = 0; seed < 12; ++seed) {
        auto random = seeded(seed);
        const int split = 3 + static_cast<int>(random() % 30);
        const auto labels = label_map(
            40, 24, [&](int x, int y) { return y < 5 ? 1 + (x / split > 0) : 3 + ((x + y) / 21); });
        const auto bases = draw(6, 1, 4, [&](int, int, int) { return 40 + (random() % 60); });
        const auto scene = draw(40, 24, 3, [&](int x, int y, int channel) {
            const std::uint8_t* const base = &bases.samples[4 * labels.samples[(y * 40) + x]];
            return base[channel] + (random() % (base[3] - 39));
        });
        for (const Device& device : {Device::cpu(), gpu()}) {
            const MergeTree tree(on(device, labels), scene.on(device), {.range = whole_range});
            for (int count = 4; count > 1; --count) {
                const Labels before = labels_of(tree.cut(count + 1));
                const Labels after = labels_of(tree.cut(count));
                const auto costs = plain_costs(before, scene);
                const auto became = [&](std::uint32_t label) {
                    return after[std::ranges::find(before, label) - before.begin()];
                };
                const auto taken = std::ranges::find_if(costs, [&](const auto& entry) {
                    return became(entry.first.first) == became(entry.first.second);
                });
                ASSERT_NE(taken, costs.end());
                EXPECT_LT(taken->second, 1.05 * std::ranges::min(costs | std::views::values))
                    << "seed " << seed << ", count " << count;
            }
        }
    }
}

TEST(MergeByVariance, FindsObjectsAndDropsSpecks) {
    // Two dull halves, and a few vivid pixels that the rule by colour keeps in their place.
    const auto half = [](int x, int y) { return x + (y / 4 * 4) < 72 ? 0 : 1; };
    const auto is_speck = [](int x, int y) { return x % 32 == 13 && y % 16 == 6; };
    auto random = seeded(1);
    const auto scene = draw(96, 48, 3, [&](int x, int y, int channel) {
        return is_speck(x, y) ? 255 * (channel % 2) : 100 + (25 * half(x, y)) + (random() % 20);
    });
    const auto labels = label_map(96, 48, [&](int x, int y) {
        return 1 + (x / 4) + (y / 4 * 24) + (is_speck(x, y) ? 288 : 0);
    });
    const Labels halves = label_map(96, 48, half).samples;
    EXPECT_TRUE(is_nested(merged_everywhere(labels, scene, 2), halves));
    const Regions by_color = merge_regions(on(Device::cpu(), labels), scene.on(Device::cpu()),
                                           {.count = 2, .method = MergeMethod::color});
    EXPECT_FALSE(is_nested(labels_of(by_color), halves));
}

TEST(MergeByVariance, GivesTheSameBytesWhateverTheLabels) {
    auto random = seeded(2);
    // Too large for one binding of the restricted GPU, with a mask and unused labels.
    const auto cells = label_map(701, 401, [](int x, int y) {
        return x + y < 90 ? 0 : 2 * (1 + ((x + (y % 5)) / 17) + (y / 13 * 42));
    });
    const Labels merged = merged_everywhere(cells, patches(701, 401), 90);
    EXPECT_TRUE(is_nested(cells.samples, merged));
    EXPECT_EQ(std::ranges::max(flood_fill(merged, 701)), 90);

    // Labels in many pieces, with far more borders than a planar graph has.
    const auto scattered = label_map(90, 90, [&](int, int) { return random() % 100; });
    EXPECT_EQ(std::ranges::max(merged_everywhere(scattered, patches(90, 90), 7)), 7);
}

TEST(MergeByVariance, TakesFewRoundsOnIslandsRampsAndTies) {
    const auto islands = label_map(
        120, 120, [](int x, int y) { return x % 2 + y % 2 == 0 ? 2 + (x / 2) + (y * 30) : 1; });
    const auto line = label_map(3600, 1, [](int x, int) { return x + 1; });
    const auto ramp = draw(3600, 1, 1, [](int x, int, int) { return x % 2 * (x / 15); });
    const auto squares =
        label_map(120, 120, [](int x, int y) { return 1 + (x / 2) + (y / 2 * 60); });
    const auto flat = draw(120, 120, 1, [](int, int, int) { return 77; });
    for (const auto& [labels, scene] :
         {std::pair(islands, patches(120, 120)), {line, ramp}, {squares, flat}}) {
        const Labels merged = merged_everywhere(labels, scene, 3);
        EXPECT_EQ(std::ranges::max(flood_fill(merged, labels.width)), 3);
        // A GPU waits after 20 rounds at most, so one merge a round would take 180 submits.
        const Regions regions(on(gpu(), labels));
        const Image image = scene.on(gpu());
        const std::int64_t submits = gpu().counters().submits;
        merge_regions(regions, image, {.count = 3});
        EXPECT_LT(gpu().counters().submits - submits, 20);
    }
    // Ties must not chain: a flat picture falls into parts of like size.
    const Labels parts = merged_everywhere(squares, flat, 100);
    for (std::uint32_t label = 1; label <= 100; ++label) {
        EXPECT_LT(std::ranges::count(parts, label), 3 * 144);
    }
}

TEST(MergeByVariance, IgnoresTheTypeAndWhatLiesInNoRegion) {
    const Scene scene = patches(90, 60);
    const auto labels =
        label_map(90, 60, [](int x, int y) { return x + y == 0 ? 0 : 1 + (x / 6) + (y / 6 * 15); });
    std::size_t next = 0;
    auto floats = draw<float>(90, 60, 3,
                              [&](int, int, int) { return 200 + (scene.samples[next++] * 0.375); });
    floats.samples[0] = NAN;
    const Labels expected = merged_everywhere(labels, scene, 20);
    for (const Device& device : all_devices()) {
        const auto merge = [&] {
            return labels_of(merge_regions(on(device, labels), floats.on(device), {.count = 20}));
        };
        EXPECT_TRUE(merge() == expected);
        const float sample = std::exchange(floats.samples[3], NAN);
        EXPECT_TRUE(throws(invalid, "NaN", merge));
        floats.samples[3] = sample;
    }
}

TEST(MergeByVariance, KeepsWhatIsTransparentApart) {
    const auto black =
        draw(8, 1, 2, [](int x, int, int channel) { return channel == 1 && x >= 5 ? 255 : 0; });
    EXPECT_EQ(merged_everywhere(label_map(8, 1, [](int x, int) { return x + 1; }), black, 2),
              (Labels{1, 1, 1, 1, 1, 2, 2, 2}));
}

TEST(MergeTree, CutsAsMergingWouldAndItsCutsNest) {
    // Three parts that do not touch.
    const auto labels = label_map(
        120, 70, [](int x, int y) { return x % 40 < 5 ? 0 : 1 + (x / 5) + (y / 5 * 24); });
    for (const Device& device : all_devices()) {
        const Image image = patches(120, 70).on(device);
        const MergeTree tree(on(device, labels), image);
        EXPECT_EQ(tree.min_count(), 3);
        EXPECT_EQ(tree.max_count(), 21 * 14);
        Labels finer = labels.samples;
        for (const std::int64_t count : {1000, 294, 293, 200, 57, 56, 4, 3, 1}) {
            const Regions cut = tree.cut(count);
            EXPECT_EQ(cut.count(), std::clamp<std::int64_t>(count, 3, 294));
            EXPECT_EQ(std::ranges::max(flood_fill(labels_of(cut), 120)), cut.count());
            EXPECT_TRUE(is_nested(finer, labels_of(cut)));
            finer = labels_of(cut);
            EXPECT_TRUE(finer ==
                        labels_of(merge_regions(on(device, labels), image, {.count = count})));
        }
        EXPECT_TRUE(throws(invalid, "at least 1, got 0", [&] { return tree.cut(0); }));

        const Array nothing = Array::zeros(device, DType::u32, {70, 120});
        for (const std::int64_t rows : {0, 5}) {
            EXPECT_EQ(labels_of(MergeTree({nothing, rows}, image).cut(2)), Labels(120 * 70));
        }
    }
}

TEST(MergeByVariance, TakesNoTolerance) {
    const Array labels = Array::zeros(Device::cpu(), DType::u32, {2, 2});
    EXPECT_TRUE(throws(invalid, "needs the method color", [&] {
        return merge_regions(labels, patches(2, 2).on(Device::cpu()),
                             {.tolerance = 3, .count = 1, .method = MergeMethod::variance});
    }));
}

TEST(Oversample, GivesExactlyTheCountAndFollowsEdgesBetter) {
    const Scene scene = patches(211, 157, 1, 16);
    const Scene disc =
        draw(211, 157, 1, [](int x, int y, int) { return std::hypot(x - 90, y - 80) < 70; });
    for (const bool masked : {false, true}) {
        Labels first;
        for (const Device& device : all_devices()) {
            SuperpixelsOptions options{.count = 47, .oversample = 6};
            options.mask = masked ? upload(device, disc.samples, {157, 211}) : Array();
            const Superpixels result = superpixels(scene.on(device), options);
            EXPECT_TRUE(is_partition(result));
            EXPECT_EQ(count_of(result), 47);
            first = first.empty() ? test::labels_of(result) : first;
            EXPECT_TRUE(test::labels_of(result) == first) << describe(device);
        }
    }
    const Image image = scene.on(Device::cpu());
    const auto accuracy_at = [&](int oversample) {
        const Superpixels result = superpixels(image, {.count = 47, .oversample = oversample});
        return accuracy(test::labels_of(result), 211, patch_at);
    };
    EXPECT_GT(accuracy_at(6), accuracy_at(1) + 0.02);
    EXPECT_EQ(count_of(superpixels(image, {.size = 30, .oversample = 4})), 7 * 5);
    EXPECT_EQ(count_of(superpixels(patches(3, 2).on(gpu()), {.oversample = 6})), 6);
    EXPECT_TRUE(throws(invalid, "from 1 to 100, got 0",
                       [&] { return superpixels(image, {.oversample = 0}); }));
}

TEST(Oversample, CarriesOverToTheNextFrameAndToBatches) {
    const Scene scene = patches(120, 90);
    for (const Device& device : {Device::cpu(), gpu()}) {
        const Image image = scene.on(device);
        const Superpixels first = superpixels(image, {.count = 20, .oversample = 4});
        const Labels labels = test::labels_of(first);
        EXPECT_TRUE(test::labels_of(superpixels(image, {.previous = first})) == labels);
        EXPECT_TRUE(throws(invalid, "oversampled 4 times", [&] {
            return superpixels(image, {.previous = first, .oversample = 5});
        }));

        std::vector<std::uint8_t> samples = scene.samples;
        samples.insert(samples.end(), scene.samples.begin(), scene.samples.end());
        const Superpixels batch = superpixels_batch(upload(device, samples, {2, 90, 120, 3}),
                                                    {.count = 20, .oversample = 4});
        EXPECT_EQ(batch.count.read<std::uint32_t>(), (Labels{20, 20}));
        EXPECT_TRUE(batch.labels.slice(1, 2).read<std::uint32_t>() == labels);
    }
}

}  // namespace
}  // namespace windrow::test
