#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <windrow/windrow.hpp>

#include "support/data.hpp"
#include "support/devices.hpp"
#include "support/needs_gpu.hpp"

namespace windrow::test {
namespace {

using Words = std::vector<std::uint32_t>;
using Bytes = std::vector<std::uint8_t>;
using Floats = std::vector<float>;
constexpr auto invalid = ErrorCode::invalid_argument;

std::vector<Device> devices() {
    std::vector<Device> all = all_devices();
    all.push_back(restricted_gpu());
    return all;
}

struct Labels {
    std::int64_t width;
    std::int64_t height;
    Words values;

    [[nodiscard]] Array on(const Device& device) const {
        return upload(device, values, {height, width});
    }
    [[nodiscard]] std::uint32_t count() const { return std::ranges::max(values); }
};

/// Ragged cells, some masked and some labels unused, with stray pixels of other labels.
Labels ragged(std::int64_t width, std::int64_t height, std::int64_t cell) {
    Labels labels{width, height, random_values<std::uint32_t>(width * height)};
    const std::int64_t across = (width / cell) + 2;
    for (std::int64_t i = 0; i < width * height; ++i) {
        const std::uint32_t random = labels.values[i];
        const std::int64_t label =
            (((i % width) + (random % 2)) / cell) + (i / width / cell * across) + 1;
        labels.values[i] = random % 97 == 0 ? (random >> 8) % 9 : label % 11 == 0 ? 0 : label;
    }
    return labels;
}

// The last needs several bindings on the restricted device, and the one before overflows the
// tables.
const std::vector<Labels> label_sets{ragged(1, 1, 1),   ragged(1, 70, 3),  ragged(70, 1, 3),
                                     ragged(67, 71, 9), ragged(65, 66, 1), ragged(701, 401, 40)};

/// Area, centroid, bounds, and then the means and the variances.
template <class T>
std::vector<double> plain_row(const Labels& labels, const std::vector<std::int64_t>& pixels,
                              const std::vector<T>& samples, int channels) {
    std::vector<double> row(7 + (2 * channels));
    const auto area = static_cast<double>(pixels.size());
    for (const std::int64_t pixel : pixels) {
        const std::int64_t y = pixel / labels.width;
        const std::array at{static_cast<double>(pixel % labels.width), static_cast<double>(y)};
        for (int axis = 0; axis < 2; ++axis) {
            row[1 + axis] += at[axis] / area;
            row[3 + axis] = row[0] == 0 ? at[axis] : std::min(row[3 + axis], at[axis]);
            row[5 + axis] = std::max(row[5 + axis], at[axis] + 1);
        }
        ++row[0];
        for (int c = 0; c < channels; ++c) {
            row[7 + c] += samples[(pixel * channels) + c] / area;
        }
    }
    for (const std::int64_t pixel : pixels) {
        for (int c = 0; c < channels; ++c) {
            row[7 + channels + c] +=
                std::pow(samples[(pixel * channels) + c] - row[7 + c], 2) / area;
        }
    }
    return row;
}

std::vector<std::vector<double>> rows_of(const RegionStats& stats) {
    std::vector<std::vector<double>> rows(stats.area.capacity());
    for (const Array& column :
         {stats.area, stats.centroid, stats.bounds, stats.mean, stats.variance}) {
        const Floats values = cast(column.to(Device::cpu()), DType::f32).read<float>();
        for (std::size_t i = 0; i < values.size(); ++i) {
            rows[i / (values.size() / rows.size())].push_back(values[i]);
        }
    }
    return rows;
}

template <class T>
void check_stats(int channels) {
    for (const Labels& labels : label_sets) {
        std::vector<T> samples = random_values<T>(std::ssize(labels.values) * channels);
        if constexpr (std::is_floating_point_v<T>) {
            std::ranges::transform(samples, samples.begin(), [](T v) { return (v - 0.7F) * 3; });
        }
        const auto rows_on = [&](const Device& device) {
            const Array image = upload(device, samples, {labels.height, labels.width, channels});
            return rows_of(region_stats(labels.on(device), to_image(image)));
        };
        const auto rows = rows_on(Device::cpu());
        for (const Device& device : devices()) {
            EXPECT_TRUE(rows_on(device) == rows) << describe(device) << ", width " << labels.width;
        }
        std::vector<std::vector<std::int64_t>> pixels(labels.count() + 1);
        for (std::int64_t pixel = 0; pixel < std::ssize(labels.values); ++pixel) {
            pixels[labels.values[pixel]].push_back(pixel);
        }
        ASSERT_EQ(rows.size(), labels.count());
        for (std::size_t region = 0; region < rows.size(); ++region) {
            const auto expected = plain_row(labels, pixels[region + 1], samples, channels);
            for (std::size_t i = 0; i < expected.size(); ++i) {
                ASSERT_NEAR(rows[region][i], expected[i], 1e-6 + (1e-7 * std::abs(expected[i])))
                    << "region " << region << ", column " << i;
            }
        }
    }
}

TEST(RegionStats, MatchTheirDefinitionIn8Bits) { check_stats<std::uint8_t>(3); }
TEST(RegionStats, MatchTheirDefinitionIn16Bits) { check_stats<std::uint16_t>(4); }
TEST(RegionStats, MatchTheirDefinitionInFloats) { check_stats<float>(1); }

TEST(RegionStats, SumsDoNotOverflowInOneHugeRegion) {
    const Labels one{3000, 1000, Words(3'000'000, 1)};
    Floats samples(3'000'000, 1.75F);
    std::fill_n(samples.begin(), 1'500'000, 1.25F);
    for (const Device& device : all_devices()) {
        const Image image = to_image(upload(device, samples, {1000, 3000}));
        EXPECT_EQ(rows_of(region_stats(one.on(device), image))[0],
                  (std::vector<double>{3e6, 1499.5, 499.5, 0, 0, 3000, 1000, 1.5, 0.0625}));
    }
}

TEST(RegionStats, AnOutlierOrNanSpoilsOnlyItsOwnRegion) {
    const Labels labels{7, 1, {1, 1, 2, 2, 3, 0, 9}};
    const Floats samples{1e-20F, 3e-20F, 0x1p100F, 1, NAN, NAN, NAN};
    for (const Device& device : all_devices()) {
        const Floats means =
            region_mean({labels.on(device), 3}, upload(device, samples, {1, 7})).read<float>();
        EXPECT_FLOAT_EQ(means[0], 2e-20F);
        EXPECT_EQ(means[1], 0x1p99F);
        EXPECT_TRUE(std::isnan(means[2]));
    }
}

TEST(RegionStats, NeedNoImageAndNoRegion) {
    for (const Device& device : all_devices()) {
        const RegionStats stats = region_stats(Labels{3, 1, {2, 0, 2}}.on(device));
        EXPECT_EQ(stats.area.read<std::uint32_t>(), (Words{0, 2}));
        EXPECT_FALSE(stats.mean);
        const Array none = Array::zeros(device, DType::u32, {2, 2});
        const Image image = to_image(Array::zeros(device, DType::u8, {2, 2}));
        EXPECT_EQ(region_stats(none, image).mean.shape(), (Shape{0, 1}));
        EXPECT_EQ(region_adjacency(none).edges.shape(), (Shape{0, 2}));
        EXPECT_EQ(merge_regions(none, image, {.count = 1}).count(), 0);
    }
}

TEST(RegionMean, AveragesAnyNumberOfFeatures) {
    const Labels& labels = label_sets[3];
    const Floats features = random_values<float>(std::ssize(labels.values) * 10);
    std::vector<double> expected(std::size_t{10} * labels.count());
    std::map<std::uint32_t, int> areas;
    for (const std::uint32_t label : labels.values) {
        ++areas[label];
    }
    for (std::size_t i = 0; i < features.size(); ++i) {
        if (const std::uint32_t label = labels.values[i / 10]; label != 0) {
            expected[((label - 1) * 10) + (i % 10)] +=
                static_cast<double>(features[i]) / areas[label];
        }
    }
    for (const Device& device : all_devices()) {
        const Array means =
            region_mean(labels.on(device), upload(device, features, {71, 67, 2, 5}));
        EXPECT_EQ(means.shape(), (Shape{labels.count(), 2, 5}));
        EXPECT_TRUE(std::ranges::equal(means.read<float>(), expected,
                                       [](double a, double b) { return std::abs(a - b) < 2e-7; }));
    }
}

TEST(PaintRegions, GivesEachPixelItsRowOrZeros) {
    for (const Labels& labels : label_sets) {
        for (const std::int64_t row : {1, 3, 8}) {
            const std::int64_t rows = std::max(1U, labels.count() - 1);
            const Bytes values = random_values<std::uint8_t>(rows * row);
            Bytes expected;
            for (const std::uint32_t label : labels.values) {
                for (int c = 0; c < row; ++c) {
                    expected.push_back(
                        label == 0 || label > rows ? 0 : values[((label - 1) * row) + c]);
                }
            }
            for (const Device& device : devices()) {
                const Array painted =
                    paint_regions(labels.on(device), upload(device, values, {rows, row}));
                EXPECT_EQ(painted.shape(), (Shape{labels.height, labels.width, row}));
                EXPECT_TRUE(painted.read<std::uint8_t>() == expected) << describe(device);
            }
        }
    }
}

std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> plain_borders(
    const Labels& labels) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> borders;
    const std::int64_t size = std::ssize(labels.values);
    for (std::int64_t i = 0; i < size; ++i) {
        for (const std::int64_t j :
             {(i + 1) % labels.width == 0 ? size : i + 1, i + labels.width}) {
            if (j < size && labels.values[i] != labels.values[j] && labels.values[i] != 0 &&
                labels.values[j] != 0) {
                ++borders[std::minmax(labels.values[i], labels.values[j])];
            }
        }
    }
    return borders;
}

TEST(RegionAdjacency, ListsEachBorderOnceInOrder) {
    std::vector<Labels> sets = label_sets;
    sets.push_back({90, 90, random_values<std::uint32_t>(8100)});
    for (std::uint32_t& label : sets.back().values) {
        label %= 100;  // Scattered labels: far more borders than the first table holds.
    }
    for (const Labels& labels : sets) {
        Words edges;
        Words lengths;
        for (const auto& [pair, length] : plain_borders(labels)) {
            edges.insert(edges.end(), {pair.first, pair.second});
            lengths.push_back(length);
        }
        for (const Device& device : devices()) {
            const Adjacency adjacency = region_adjacency(labels.on(device));
            EXPECT_TRUE(adjacency.edges.read<std::uint32_t>() == edges) << describe(device);
            EXPECT_TRUE(adjacency.lengths.read<std::uint32_t>() == lengths) << describe(device);
        }
    }
}

/// The distance between the most alike neighbours, and their labels.
std::tuple<double, std::uint32_t, std::uint32_t> closest_pair(const Labels& labels,
                                                              const Floats& grey) {
    std::map<std::uint32_t, std::pair<double, int>> sums;
    for (std::size_t i = 0; i < grey.size(); ++i) {
        sums[labels.values[i]].first += 255.0 * grey[i];
        ++sums[labels.values[i]].second;
    }
    std::tuple<double, std::uint32_t, std::uint32_t> best{INFINITY, 0, 0};
    for (const auto& [pair, length] : plain_borders(labels)) {
        const auto mean = [&](std::uint32_t label) {
            return sums[label].first / sums[label].second;
        };
        best = std::min(best,
                        {std::abs(mean(pair.first) - mean(pair.second)), pair.first, pair.second});
    }
    return best;
}

Words plain_merge(Labels labels, const Floats& grey, const MergeOptions& options) {
    std::set<std::uint32_t> left(labels.values.begin(), labels.values.end());
    left.erase(0);
    while (std::ssize(left) > options.count) {
        const auto [distance, low, high] = closest_pair(labels, grey);
        if (high == 0 || distance > options.tolerance) {
            break;
        }
        std::ranges::replace(labels.values, high, low);
        left.erase(high);
    }
    for (std::uint32_t& label : labels.values) {
        label = std::distance(left.begin(), left.upper_bound(label));
    }
    return labels.values;
}

TEST(MergeRegions, TakesTheMostAlikePairEachTime) {
    const Labels labels = ragged(40, 30, 3);
    const Floats grey = random_values<float>(1200, 5);
    for (const MergeOptions& options :
         {MergeOptions{.tolerance = 20}, MergeOptions{.count = 12, .method = MergeMethod::color},
          MergeOptions{.tolerance = 5, .count = 12}}) {
        const Words expected = plain_merge(labels, grey, options);
        for (const Device& device : all_devices()) {
            const Regions merged =
                merge_regions(labels.on(device), to_image(upload(device, grey, {30, 40})), options);
            EXPECT_EQ(merged.labels().read<std::uint32_t>(), expected);
            EXPECT_EQ(merged.count(), std::ranges::max(expected));
        }
    }
}

TEST(MergeRegions, MeasuresTheToleranceInAStatedRange) {
    const Device cpu = Device::cpu();
    const Array labels = Labels{3, 1, {1, 2, 3}}.on(cpu);
    const Image deep = to_image(upload(cpu, std::vector<std::uint16_t>{200, 400, 4000}, {1, 3}));
    EXPECT_EQ(merge_regions(labels, deep, {.tolerance = 20}).count(), 2);
    EXPECT_EQ(merge_regions(labels, deep, {.tolerance = 20, .range = ValueRange{0, 65535}}).count(),
              1);
    EXPECT_EQ(merge_regions(labels, deep, {.tolerance = 20, .range = ValueRange{0, 4095}})
                  .labels()
                  .read<std::uint32_t>(),
              (Words{1, 1, 2}));
    EXPECT_TRUE(throws(invalid, "got 5 to 5", [&] {
        return merge_regions(labels, deep, {.tolerance = 20, .range = ValueRange{5, 5}});
    }));
}

TEST(MergeRegions, ASlowGradientDoesNotChainIntoOneRegion) {
    Labels labels{256, 1, Words(256)};
    Bytes ramp(256);
    for (int x = 0; x < 256; ++x) {
        labels.values[x] = x + 1;
        ramp[x] = static_cast<std::uint8_t>(x);
    }
    const Device cpu = Device::cpu();
    EXPECT_EQ(
        merge_regions(labels.on(cpu), to_image(upload(cpu, ramp, {1, 256})), {.tolerance = 10})
            .count(),
        16);
}

TEST(MergeRegions, ABackgroundWithThousandsOfIslandsLeavesNoPairWithinTolerance) {
    Labels labels{200, 200, Words(40'000, 1)};
    Floats grey(40'000, 0.2F);
    const Floats random = random_values<float>(10'000);
    for (int island = 0; island < 10'000; ++island) {
        const int pixel = (island / 100 * 400) + (island % 100 * 2);
        labels.values[pixel] = island + 2;
        grey[pixel] = 0.2F + (random[island] * 0.2F);
    }
    const Device cpu = Device::cpu();
    const Regions merged =
        merge_regions(labels.on(cpu), to_image(upload(cpu, grey, {200, 200})), {.tolerance = 25});
    labels.values = merged.labels().read<std::uint32_t>();
    EXPECT_GT(std::get<0>(closest_pair(labels, grey)), 25);
    EXPECT_NEAR(static_cast<double>(merged.count()), 4700, 200);
}

template <class T>
void check_drawing(int channels, T white) {
    const int colors = channels >= 3 ? 3 : 1;
    for (const Labels& labels : label_sets) {
        const std::int64_t size = std::ssize(labels.values);
        const std::vector<T> samples = random_values<T>(size * channels);
        const auto image_on = [&](const Device& device) {
            return to_image(upload(device, samples, {labels.height, labels.width, channels}));
        };
        const Device cpu = Device::cpu();
        const Floats means =
            region_stats(labels.on(cpu), image_on(cpu)).mean.template read<float>();
        std::vector<T> flat = samples;
        std::vector<T> outlined;
        for (std::int64_t i = 0; i < size; ++i) {
            const std::uint32_t label = labels.values[i];
            for (int c = 0; label != 0 && c < colors; ++c) {
                const float mean = means[((label - 1) * channels) + c];
                flat[(i * channels) + c] =
                    static_cast<T>(std::is_integral_v<T> ? std::rint(mean) : mean);
            }
            const bool line = ((i + 1) % labels.width != 0 && labels.values[i + 1] != label) ||
                              (i + labels.width < size && labels.values[i + labels.width] != label);
            for (int c = 0; c < 3 + channels - colors; ++c) {
                const T own = samples[(i * channels) + (c == 3 ? colors : c % colors)];
                outlined.push_back(!line ? own : c == 2 ? 0 : white);
            }
        }
        for (const Device& device : devices()) {
            EXPECT_TRUE(mean_colors(labels.on(device), image_on(device)).template read<T>() ==
                        flat);
            EXPECT_TRUE(draw_boundaries(labels.on(device), image_on(device)).template read<T>() ==
                        outlined);
        }
    }
}

TEST(Drawing, MeanColoursAndBoundariesKeepTheImagesDepth) {
    check_drawing<std::uint8_t>(3, 255);
    check_drawing<std::uint16_t>(2, 65535);
    check_drawing<float>(1, 1);
}

TEST(Regions, ComeFromSuperpixelsAndComponents) {
    for (const Device& device : all_devices()) {
        const Array values = upload(device, Bytes{9, 9, 0, 9, 9, 9, 0, 9}, {2, 4});
        EXPECT_EQ(region_stats(connected_components(values)).area.read<std::uint32_t>(),
                  (Words{4, 2}));
    }
    const Array images = Array::zeros(Device::cpu(), DType::u8, {2, 4, 3});
    EXPECT_EQ(region_stats(slic(to_image(images), {.size = 2})).area.read<std::uint32_t>(),
              (Words{4, 4}));
    EXPECT_TRUE(Regions(slic_batch(images)).is_batch());
}

TEST(Regions, AThirdAxisOfOneIsNoVolume) {
    for (const Device& device : all_devices()) {
        const Array flags = upload(device, Bytes{1, 0, 1, 1, 0, 1}, {2, 3, 1});
        const Array labels = connected_components(flags).labels;
        ASSERT_EQ(labels.shape(), (Shape{2, 3}));
        const Array deep = labels.reshape({2, 3, 1});
        EXPECT_EQ(region_stats(deep).area.read<std::uint32_t>(), (Words{2, 2}));
        EXPECT_EQ(paint_regions(deep, upload(device, Bytes{7, 9})).read<std::uint8_t>(),
                  (Bytes{7, 0, 9, 7, 0, 9}));
        EXPECT_EQ(draw_boundaries(deep, to_image(flags)).read<std::uint8_t>(),
                  draw_boundaries(labels, to_image(flags)).read<std::uint8_t>());
        EXPECT_TRUE(throws(invalid, "a batch", [&] { return Regions(slic_batch(flags)); }));
    }
}

TEST(Regions, BadInputIsNamed) {
    const Device cpu = Device::cpu();
    const Array labels = Array::zeros(cpu, DType::u32, {2, 3});
    const Image image = to_image(Array::zeros(cpu, DType::u8, {2, 3}));
    const Image other = to_image(Array::zeros(cpu, DType::u8, {4, 5}));
    EXPECT_TRUE(throws(invalid, "labels are 3x2, but the image is 5x4",
                       [&] { return region_stats(labels, other); }));
    EXPECT_TRUE(throws(invalid, "shape (6", [&] { return Regions(labels.reshape({6})); }));
    EXPECT_TRUE(
        throws(invalid, "got i32", [&] { return Regions(labels.reinterpret(DType::i32)); }));
    EXPECT_TRUE(
        throws(invalid, "tolerance or a count", [&] { return merge_regions(labels, image, {}); }));
    EXPECT_TRUE(
        throws(invalid, "got -1", [&] { return merge_regions(labels, image, {.tolerance = -1}); }));
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "renumber",
                       [&] { return Regions(upload(cpu, Words{0xffffffff}, {1, 1})); }));
    needs_gpu();
    EXPECT_TRUE(
        throws(invalid, "different devices", [&] { return mean_colors(labels, image.to(gpu())); }));
}

}  // namespace
}  // namespace windrow::test
