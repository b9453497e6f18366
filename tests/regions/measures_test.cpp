// Volumes, bands, extremes and shapes. tests/python/test_measures.py compares with scikit-image.
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <windrow/windrow.hpp>

#include "support/data.hpp"
#include "support/devices.hpp"
#include "support/instruction_sets.hpp"

namespace windrow::test {
namespace {

using Words = std::vector<std::uint32_t>;
using Floats = std::vector<float>;
constexpr auto invalid = ErrorCode::invalid_argument;

/// Cells with stray voxels of labels 0 to 2. Label 3 is unused.
Words cells(const Shape& sides) {
    Words labels = random_values<std::uint32_t>(sides[0] * sides[1] * sides[2]);
    for (std::int64_t i = 0; i < std::ssize(labels); ++i) {
        const std::int64_t row = i / sides[2];
        const std::int64_t cell =
            ((i % sides[2] + row % 3) / 11) + (row % sides[1] / 21 * 5) + (row / sides[1] / 3 * 17);
        labels[i] = labels[i] % 31 == 0 ? (labels[i] >> 8) % 3 : 4 + cell;
    }
    return labels;
}

/// Expects the same floats from every device, and gives them.
template <class Measure>
std::vector<Floats> everywhere(const Measure& measure) {
    const auto columns_on = [&](const Device& device) {
        std::vector<Floats> columns;
        for (const Array& column : measure(device)) {
            columns.push_back(column ? cast(column.to(Device::cpu()), DType::f32).read<float>()
                                     : Floats());
        }
        return columns;
    };
    std::vector<Floats> columns = columns_on(Device::cpu());
    for (const Device& device : {gpu(), restricted_gpu()}) {
        EXPECT_TRUE(columns_on(device) == columns) << describe(device);
    }
    return columns;
}

/// The mean, variance, least and greatest.
std::array<double, 4> summary(const std::vector<double>& values) {
    if (values.empty()) {
        return {};
    }
    const auto count = static_cast<double>(values.size());
    std::array<double, 4> found{0, 0, std::ranges::min(values), std::ranges::max(values)};
    for (const double value : values) {
        found[0] += value / count;
    }
    for (const double value : values) {
        found[1] += (value - found[0]) * (value - found[0]) / count;
    }
    return found;
}

template <class T>
void check_volume_stats(const Shape& sides, std::int64_t bands) {
    const Words labels = cells(sides);
    const std::vector samples = random_values<T>(std::ssize(labels) * bands, 2);
    std::vector mask = random_values<std::uint8_t>(std::ssize(labels), 3);
    std::ranges::replace_if(mask, [](int flag) { return flag < 20; }, 0);
    const std::vector<Floats> found = everywhere([&](const Device& device) {
        const RegionStats s =
            region_stats(upload(device, labels, sides),
                         volume(upload(device, samples, {sides[0], sides[1], sides[2], bands}),
                                {.spacing = {3, 1, 1}, .mask = upload(device, mask, sides)}));
        return std::vector{s.mean, s.variance, s.minimum, s.maximum, s.area, s.centroid, s.bounds};
    });
    // For each label, its x, y and z, and then its bands.
    std::vector values(std::ranges::max(labels) + 1, std::vector<std::vector<double>>(3 + bands));
    for (std::int64_t i = 0; i < std::ssize(labels); ++i) {
        const std::array place{i % sides[2], i / sides[2] % sides[1], i / sides[2] / sides[1]};
        for (std::int64_t c = 0; mask[i] != 0 && c < 3 + bands; ++c) {
            values[labels[i]][c].push_back(c < 3 ? static_cast<double>(place[c])
                                                 : samples[(i * bands) + c - 3]);
        }
    }
    for (std::size_t row = 0; row + 1 < values.size(); ++row) {
        const auto& own = values[row + 1];
        ASSERT_EQ(found[4][row], own[0].size());
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const std::array along = summary(own[axis]);
            ASSERT_NEAR(found[5][(3 * row) + axis], along[0], 1e-4);
            ASSERT_EQ(found[6][(6 * row) + axis], along[2]);
            ASSERT_EQ(found[6][(6 * row) + 3 + axis], along[3] + (own[0].empty() ? 0 : 1));
        }
        for (std::int64_t i = 0; i < 4 * bands; ++i) {
            const double expected = summary(own[3 + (i / 4)])[i % 4];
            ASSERT_NEAR(found[i % 4][(row * bands) + (i / 4)], expected,
                        1e-6 + (1e-7 * std::abs(expected)));
        }
    }
}

// This one needs several bindings on the restricted device.
TEST(VolumeStats, MatchTheirDefinitionInSigned16Bits) {
    check_volume_stats<std::int16_t>({37, 45, 171}, 1);
}
TEST(VolumeStats, MatchTheirDefinitionInSigned8Bits) {
    check_volume_stats<std::int8_t>({5, 7, 70}, 6);
}
TEST(VolumeStats, MatchTheirDefinitionIn8Bits) { check_volume_stats<std::uint8_t>({2, 9, 70}, 3); }
TEST(VolumeStats, MatchTheirDefinitionIn32Bits) {
    check_volume_stats<std::uint32_t>({4, 30, 9}, 5);
    check_volume_stats<std::int32_t>({70, 1, 3}, 1);
}
TEST(VolumeStats, MatchTheirDefinitionInFloats) { check_volume_stats<float>({3, 19, 23}, 5); }

/// A fifth channel makes the CPU use scalar code.
template <class T>
void check_vectors_against_scalars() {
    // One run of the greatest sample that is as long as vectors take, one longer, and short ones.
    Words labels(16384, 1);
    labels.resize(32769, 2);
    for (std::uint32_t length = 1; length <= 40; ++length) {
        labels.insert(labels.end(), length, 2 + length);
    }
    const std::int64_t width = std::ssize(labels);
    std::vector<T> five = random_values<T>(5 * width);
    if constexpr (std::is_floating_point_v<T>) {
        for (std::size_t i = 0; i < five.size(); ++i) {
            five[i] = std::ldexp(five[i] - 0.5F, static_cast<int>(i % 37) - 20);
        }
    }
    std::fill_n(five.begin(), 5 * 32769, std::numeric_limits<T>::max());
    const Regions regions(upload(Device::cpu(), labels, {1, width}));
    const auto first_channels = [](std::size_t count, auto table) {
        decltype(table) kept;
        for (std::size_t i = 0; i < table.size(); ++i) {
            if (i % 5 < count) {
                kept.push_back(table[i]);
            }
        }
        return kept;
    };
    const RegionStats all =
        region_stats(regions, bands(upload(Device::cpu(), five, {1, width, 5})));
    for (const std::int64_t count : {1, 2, 3, 4}) {
        const Image image =
            bands(upload(Device::cpu(), first_channels(count, five), {1, width, count}));
        for_each_instruction_set([&] {
            const RegionStats stats = region_stats(regions, image);
            for (const auto column : {&RegionStats::mean, &RegionStats::variance,
                                      &RegionStats::minimum, &RegionStats::maximum}) {
                EXPECT_EQ((stats.*column).template read<float>(),
                          first_channels(count, (all.*column).template read<float>()));
            }
        });
    }
}

TEST(RegionStats, AreTheSameInVectorsForRunsOfAnyLength) {
    check_vectors_against_scalars<std::uint8_t>();
    check_vectors_against_scalars<std::uint16_t>();
    check_vectors_against_scalars<std::int16_t>();
    check_vectors_against_scalars<float>();
}

TEST(RegionStats, ExtremesKeepInfinityAndNan) {
    const Floats samples{-3, -2, -INFINITY, 1e-40F, 1, -NAN};
    for (const Device& device : all_devices()) {
        const RegionStats stats = region_stats(upload(device, Words{1, 1, 2, 2, 4, 4}, {1, 6}),
                                               to_image(upload(device, samples, {1, 6})));
        EXPECT_EQ(stats.minimum.slice(0, 3).read<float>(), (Floats{-3, -INFINITY, 0}));
        EXPECT_EQ(stats.maximum.slice(0, 3).read<float>(), (Floats{-2, 1e-40F, 0}));
        EXPECT_TRUE(std::isnan(stats.maximum.read<float>()[3]));
        EXPECT_EQ(stats.mean.read<float>()[2], 0);
    }
}

TEST(VolumeAdjacency, CountsTheFacesAlongEachAxis) {
    const Shape sides{37, 45, 171};
    const Words labels = cells(sides);
    std::map<std::pair<std::uint32_t, std::uint32_t>, float> faces;
    for (std::int64_t axis = 2, step = 1; axis >= 0; step *= sides[axis--]) {
        for (std::int64_t i = 0; i < std::ssize(labels); ++i) {
            if ((i / step % sides[axis]) + 1 < sides[axis]) {
                ++faces[std::minmax(labels[i], labels[i + step])];
            }
        }
    }
    std::vector<Floats> expected(2);
    for (const auto& [pair, count] : faces) {
        if (pair.first != 0 && pair.first != pair.second) {
            expected[0].insert(expected[0].end(),
                               {static_cast<float>(pair.first), static_cast<float>(pair.second)});
            expected[1].push_back(count);
        }
    }
    EXPECT_TRUE(expected == everywhere([&](const Device& device) {
                    const Adjacency graph = region_adjacency(upload(device, labels, sides));
                    return std::vector{graph.edges, graph.lengths};
                }));
}

TEST(VolumeRegions, AreDroppedPaintedAndAveraged) {
    Words flags(27);
    flags[4] = 5;  // In the middle of the first slice, which is a border.
    flags[13] = 7;
    for (const Device& device : all_devices()) {
        const Regions parts =
            connected_components(upload(device, flags, {3, 3, 3}), {.connectivity = 6});
        const Regions inner = drop_regions(parts, {.border = true});
        const Array painted = paint_regions(inner.labels(), upload(device, Floats{2, -4}, {1, 2}));
        EXPECT_EQ(inner.count(), 1);
        EXPECT_EQ(painted.shape(), (Shape{3, 3, 3, 2}));
        EXPECT_EQ(region_mean(parts, painted).read<float>(), (Floats{0, 0, 2, -4}));
    }
}

TEST(VolumeRegions, MustLieOverAVolume) {
    const Array labels = Array::zeros(Device::cpu(), DType::u32, {2, 3, 4});
    const Image flat = to_image(cast(labels, DType::u8));
    const Image solid = volume(labels);
    EXPECT_TRUE(throws(invalid, "are a volume", [&] { return mean_colors(labels, flat); }));
    EXPECT_TRUE(throws(invalid, "has shape (2, 3)", [&] { return region_stats(labels, flat); }));
    const Array plane = Array::zeros(Device::cpu(), DType::u32, {2, 3});
    EXPECT_TRUE(throws(invalid, "a volume", [&] { return region_stats(plane, solid); }));
    EXPECT_TRUE(
        throws(invalid, "3 axes", [&] { return region_shapes(labels, {.spacing = {1, 2}}); }));
}

std::vector<Floats> shapes_of(const Words& labels, const Shape& shape,
                              const ShapesOptions& options = {}) {
    return everywhere([&](const Device& device) {
        const RegionShapes s = region_shapes(upload(device, labels, shape), options);
        return std::vector{s.axis_major_length, s.axis_minor_length, s.eccentricity, s.orientation,
                           s.perimeter};
    });
}

TEST(RegionShapes, OfABoxAndADiagonalFarFromTheOrigin) {
    constexpr std::int64_t width = 30'000;
    Words labels(4 * width);
    for (std::int64_t y = 0; y < 4; ++y) {
        std::fill_n(labels.begin() + ((y + 1) * width) - 7, 7, 1);
        labels[(y * width) + 20'000 + y] = 3;
    }
    // n pixels in a line have a variance of (n² - 1) / 12.
    const auto quarter = static_cast<float>(std::numbers::pi / 4);
    EXPECT_EQ(shapes_of(labels, {4, width}),
              (std::vector<Floats>{{8, 0, std::sqrt(40.0F)},
                                   {std::sqrt(20.0F), 0, 0},
                                   {std::sqrt(11.0F / 16), 0, 1},
                                   {2 * quarter, 0, quarter},
                                   {18, 0, 2 * std::numbers::sqrt2_v<float>}}));
}

TEST(RegionShapes, OfABoxInAVolumeFollowTheSpacing) {
    EXPECT_EQ(shapes_of(Words(56, 1), {2, 4, 7}, {.spacing = {10, 1, 1}}),
              (std::vector<Floats>{{std::sqrt(500.0F)}, {5}, {}, {}, {}}));
    EXPECT_EQ(shapes_of(Words(4), {2, 2}), std::vector<Floats>(5));
}

TEST(RegionShapes, AreTheSameOnEveryDeviceAcrossBlocks) {
    EXPECT_GT(shapes_of(cells({1, 401, 701}), {401, 701})[4][5], 0);
    EXPECT_GT(shapes_of(cells({37, 45, 171}), {37, 45, 171})[1][5], 0);
}

}  // namespace
}  // namespace windrow::test
