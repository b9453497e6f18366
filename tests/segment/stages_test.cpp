// Each stage against its plain definition.
#include <array>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "segment/boundaries.hpp"
#include "segment/colors.hpp"
#include "segment/scenes.hpp"
#include "support/instruction_sets.hpp"
#include "support/needs_gpu.hpp"

namespace windrow::test {
namespace {

std::vector<Point> points_of(const Array& centers) {
    const std::vector<float> values = centers.read<float>();
    std::vector<Point> points(values.size() / 5);
    for (std::size_t i = 0; i < values.size(); ++i) {
        points[i / 5][i % 5] = values[i];
    }
    return points;
}

double squared_color_distance(const Point& a, const Point& b) {
    return std::pow(a[2] - b[2], 2) +
           (2.25 * (std::pow(a[3] - b[3], 2) + std::pow(a[4] - b[4], 2)));
}

constexpr ValueRange whole_range{0, 255};

TEST(SlicSteps, ConvertToLabWithinOneUnit) {
    const auto cube = draw(16 * 16, 16, 3, [](int x, int y, int channel) {
        return 17 * std::array{x / 16, x % 16, y}[channel];
    });
    for (const Device& device : all_devices()) {
        const auto points = points_of(SlicSteps(cube.on(device), {.size = 1}).initial_centers());
        for (int i = 0; i < 4096; ++i) {
            for (int axis = 0; axis < 5; ++axis) {
                ASSERT_NEAR(points[i][axis], lab_point(cube, i)[axis], 1) << "colour " << i;
            }
        }
    }
}

TEST(SlicSteps, AssignEachPixelToTheNearestCenterOfNineCells) {
    const Scene scene = patches(160, 96);
    for (const Device& device : all_devices()) {
        const SlicSteps steps(scene.on(device),
                              {.size = 16, .compactness = 12, .range = whole_range});
        Array centers = steps.initial_centers();
        centers = steps.update(steps.assign(centers), centers);
        const auto points = points_of(centers);
        const Labels assignment = steps.assign(centers).read<std::uint32_t>();
        for (int i = 0; i < 160 * 96; ++i) {
            const Point pixel = lab_point(scene, i);
            std::map<int, double> distances;
            for (int k = 0; k < 60; ++k) {
                if (std::abs((k % 10) - (i % 160 / 16)) <= 1 &&
                    std::abs((k / 10) - (i / 160 / 16)) <= 1) {
                    const double apart =
                        std::hypot(points[k][0] - pixel[0], points[k][1] - pixel[1]);
                    distances[k + 1] = std::sqrt(squared_color_distance(pixel, points[k]) +
                                                 std::pow(apart * 12 / 16, 2));
                }
            }
            // Fixed point may swap centres that are almost equally near.
            ASSERT_LT(distances.at(assignment[i]),
                      std::ranges::min(distances | std::views::values) + 2);
        }
    }
}

TEST(SlicSteps, MoveCentersToTheMeansOfTheRowsThatCount) {
    const Scene scene = patches(150, 90);
    const auto owners =
        draw<std::uint32_t>(150, 90, 1, [](int x, int y, int) { return patch_at(x, y) % 6; });
    const std::vector<float> start(6 * 5, 33);
    for (const int row_step : {1, 3}) {
        std::array<Point, 6> sums{};
        std::array<int, 6> counts{};
        for (int i = 0; i < 150 * 90; ++i) {
            const std::uint32_t owner = owners.samples[i];
            if (const int y = i / 150; owner != 0 && y % row_step == row_step / 2) {
                const std::array<int, 5> point{i % 150, y, scene.samples[3 * i],
                                               scene.samples[(3 * i) + 1],
                                               scene.samples[(3 * i) + 2]};
                std::ranges::transform(sums[owner - 1], point, sums[owner - 1].begin(),
                                       std::plus());
                ++counts[owner - 1];
            }
        }
        for (const Device& device : all_devices()) {
            const SlicSteps steps(
                scene.on(device),
                {.color_space = ColorSpace::rgb, .row_step = row_step, .range = whole_range});
            const auto moved = points_of(steps.update(upload(device, owners.samples, {90, 150}),
                                                      upload(device, start, {2, 3, 5})));
            for (int i = 0; i < 6 * 5; ++i) {
                // A centre that has no pixels, as the last one, stays, and takes the colour there.
                const double there = i % 5 < 2 ? 33 : scene.samples[(33 * 151 * 3) + (i % 5) - 2];
                const double mean = counts[i / 5] == 0 ? there : sums[i / 5][i % 5] / counts[i / 5];
                EXPECT_NEAR(moved[i / 5][i % 5], mean, i % 5 < 2 ? 1. / 32 : 0.5);
            }
        }
    }
}

/// For each pixel, the piece that its own piece ends up in.
Labels join_fragments(const Labels& assignment, int width, const std::vector<Point>& centers) {
    Labels pieces = flood_fill(assignment, width);
    const std::uint32_t count = std::ranges::max(pieces);
    Labels cluster(count + 1), size(count + 1), largest(centers.size());
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        cluster[pieces[i]] = assignment[i] - 1;
        ++size[pieces[i]];
    }
    for (std::uint32_t piece = 1; piece <= count; ++piece) {
        std::uint32_t& holder = largest[cluster[piece]];
        holder = size[piece] > size[holder] ? piece : holder;
    }
    std::size_t parts_of_cell = 2;
    const auto is_fragment = [&](std::uint32_t piece) {
        return largest[cluster[piece]] != piece &&
               parts_of_cell * centers.size() * size[piece] < pieces.size();
    };
    const std::size_t extras = std::ranges::count_if(
        std::views::iota(1U, count + 1),
        [&](auto piece) { return largest[cluster[piece]] != piece && !is_fragment(piece); });
    parts_of_cell = extras > std::max<std::size_t>(3, centers.size() / 12) ? 1 : 2;
    std::map<std::uint32_t, std::set<std::tuple<bool, long, std::uint32_t>>> neighbors;
    const auto introduce = [&](std::uint32_t a, std::uint32_t b) {
        if (is_fragment(a) && (!is_fragment(b) || b < a)) {
            const double distance =
                squared_color_distance(centers[cluster[a]], centers[cluster[b]]);
            neighbors[a].emplace(is_fragment(b), std::lround(4 * distance), b);
        }
    };
    for (int i = 0; i < std::ssize(pieces); ++i) {
        for (const int j : {i % width == 0 ? i : i - 1, i < width ? i : i - width}) {
            introduce(pieces[i], pieces[j]);
            introduce(pieces[j], pieces[i]);
        }
    }
    for (std::uint32_t& piece : pieces) {
        while (neighbors.contains(piece)) {
            piece = std::get<2>(*neighbors[piece].begin());
        }
    }
    return pieces;
}

TEST(SlicSteps, JoinFragmentsToTheNeighborNearestInColor) {
    for (const Device& device : all_devices()) {
        const SlicSteps steps(patches(203, 131).on(device), {.count = 70, .compactness = 6});
        const Array centers = steps.initial_centers();
        const Array assignment = steps.assign(centers);
        const Labels before = assignment.read<std::uint32_t>();
        ASSERT_GT(std::ranges::max(flood_fill(before, 203)), 2000);
        const Superpixels result = steps.connect(assignment, centers);
        EXPECT_TRUE(is_partition(result));
        EXPECT_TRUE(flood_fill(labels_of(result), 203) ==
                    flood_fill(join_fragments(before, 203, points_of(centers)), 203));
        EXPECT_TRUE(assignment.read<std::uint32_t>() == before);
    }
}

TEST(SlicSteps, ComposeToSlicOnOneDeviceAndAcrossTwo) {
    const Scene scene = patches(230, 170);
    const auto mask = draw(230, 170, 1, [](int x, int y, int) { return x * y > 3000; });
    const Device cpu = Device::cpu();
    for (SlicOptions options :
         {SlicOptions{.count = 60}, SlicOptions{.size = 9, .iterations = 1},
          SlicOptions{.count = 4, .color_space = ColorSpace::rgb, .row_step = 1},
          SlicOptions{.count = 40, .mask = upload(cpu, mask.samples, {170, 230})}}) {
        const Labels expected = labels_of(slic(scene.on(cpu), options));
        if (tests_gpu()) {
            EXPECT_TRUE(labels_of(slic_hybrid(scene.on(cpu), gpu(), options)) == expected);
        }
        for (const Device& device : all_devices()) {
            options.mask = options.mask ? options.mask.to(device) : Array();
            const SlicSteps steps(scene.on(device), options);
            Array centers = steps.initial_centers();
            for (int round = 1; round < options.iterations; ++round) {
                centers = steps.update(steps.assign(centers), centers);
            }
            EXPECT_TRUE(labels_of(steps.connect(steps.assign(centers), centers)) == expected);
            EXPECT_TRUE(labels_of(slic(scene.on(device), options)) == expected);
        }
    }
}

TEST(SlicSteps, GiveAClusterThatEmptiesTheColorUnderIt) {
    const auto lines = draw(256, 256, 3, [](int x, int, int) { return x % 64 < 4 ? 20 : 255; });
    for (const Device& device : all_devices()) {
        const SlicSteps steps(lines.on(device), {.size = 16, .compactness = 1});
        // Mid-grey and saturated, so that every pixel prefers another centre.
        std::vector<float> values = steps.initial_centers().read<float>();
        values[(200 * 5) + 2] = 50;
        values[(200 * 5) + 3] = 90;
        Array centers = upload(device, values, {16, 16, 5});
        const auto start = points_of(centers);
        for (int round = 0; round < 4; ++round) {
            centers = steps.update(steps.assign(centers), centers);
        }
        const auto end = points_of(centers);
        EXPECT_EQ(end[200][3], 0);
        EXPECT_GT(std::ranges::count(steps.assign(centers).read<std::uint32_t>(), 201), 0);
        for (std::size_t i = 0; i < end.size(); ++i) {
            EXPECT_LT(std::hypot(end[i][0] - start[i][0], end[i][1] - start[i][1]), 34);
        }
    }
}

TEST(SlicSteps, TakeWildCentersAndAssignmentsAlikeOnEveryDevice) {
    const Scene scene = patches(70, 50);
    const std::array wild{NAN,   INFINITY, -INFINITY, 3e38F, -1.F, -0.F,
                          12.3F, 40.F,     1e-42F,    61.F,  7.F};
    auto random = seeded(2);
    const auto values =
        draw<float>(7, 5, 5, [&](int, int, int) { return wild[random() % wild.size()]; });
    const auto owners = draw<std::uint32_t>(
        70, 50, 1, [&](int, int, int) { return random() >> (random() % 4 * 10); });
    std::vector<std::tuple<Labels, std::vector<float>, Labels>> results;
    for (const Device& device : all_devices()) {
        const SlicSteps steps(scene.on(device), {.compactness = 1000});
        const Array centers = upload(device, values.samples, {5, 7, 5});
        const Array assignment = upload(device, owners.samples, {50, 70});
        const Superpixels connected = steps.connect(assignment, centers);
        EXPECT_TRUE(is_partition(connected));
        results.emplace_back(steps.assign(centers).read<std::uint32_t>(),
                             steps.update(assignment, centers).read<float>(), labels_of(connected));
        EXPECT_TRUE(results.back() == results.front()) << describe(device);
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, "got f32 (35, 5)",
                           [&] { return steps.assign(centers.reshape({35, 5})); }));
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, "(50, 70), got u32 (70, 50)",
                           [&] { return steps.update(assignment.reshape({70, 50}), centers); }));
    }
}

TEST(Slic, SumsPastThirtyTwoBitsWithoutOverflow) {
    // Each half of the line adds up to more than 2^35 in x.
    const auto line = draw(600'000, 1, 3, [](int x, int, int) { return x < 310'000 ? 0 : 255; });
    for (const Device& device : all_devices()) {
        const SlicSteps steps(line.on(device), {.count = 2});
        const Array start = steps.initial_centers();
        EXPECT_EQ(points_of(start)[1][0], 449'999.5);
        EXPECT_EQ(points_of(steps.update(steps.assign(start), start))[1][0], 454'999.5);
    }
}

/// One pass with positions left out, on labels that have a frame of zeros.
void move_boundaries(Labels& labels, int width, const Labels& greys, int edge_cost) {
    const std::array ring{-width, 1 - width, 1, width + 1, width, width - 1, -1, -width - 1};
    for (int turn = 0; turn < 4; ++turn) {
        for (int i = 0; i < std::ssize(labels); ++i) {
            if (labels[i] == 0 || i % width % 2 != turn % 2 || i / width % 2 != turn / 2) {
                continue;
            }
            // Label k has the grey 20 k, and the weight k.
            const auto cost = [&](int label) {
                int total = label * static_cast<int>(std::pow((20. * label) - greys[i], 2));
                for (int j = 0; j < 8; ++j) {
                    total +=
                        std::cmp_equal(labels[i + ring[j]], label) ? 0 : (4 - (j % 2)) * edge_cost;
                }
                return total;
            };
            std::uint32_t rival = 0;
            std::vector<int> own_without_center(9);
            for (int j = 8; j >= 0; --j) {
                const std::uint32_t label = labels[i + ((j / 3 - 1) * width) + (j % 3) - 1];
                own_without_center[j] = j != 4 && label == labels[i] ? 1 : 0;
                rival = j % 2 == 1 && label != labels[i] && label != 0 ? label : rival;
            }
            const Labels parts = flood_fill(own_without_center, 3);
            const std::set<std::uint32_t> sides{0, parts[1], parts[3], parts[5], parts[7]};
            if (rival != 0 && sides.size() == 2 && cost(rival) < cost(labels[i])) {
                labels[i] = rival;
            }
        }
    }
}

TEST(Boundaries, MoveWhereItPaysAndKeepsLabelsConnected) {
    using namespace detail::segment;
    constexpr int width = 141;
    constexpr int height = 99;
    auto random = seeded(4);
    const Labels greys = draw<std::uint32_t>(width, height, 1, [&](int, int, int) {
                             return random() % 220;
                         }).samples;
    const Labels start =
        draw<std::uint32_t>(width, height, 1, [](int x, int y, int) {
            return x % (width - 1) == 0 || y % (height - 1) == 0 ? 0 : patch_at(7 * x, 3 * y) % 11;
        }).samples;
    Labels expected = start;
    for (int pass = 0; pass < 3; ++pass) {
        move_boundaries(expected, width, greys, 500);
    }
    ASSERT_FALSE(expected == start);
    // A CPU holds labels in 16 bits if it can. These end at the last that fits, and at the next.
    for (const std::uint32_t skipped : {0, 65525, 65526}) {
        const auto renumbered = [&](Labels labels) {
            for (std::uint32_t& label : labels) {
                label += label != 0 ? skipped : 0;
            }
            return labels;
        };
        Labels table(std::size_t{4} * skipped);
        for (std::uint32_t label = 1; label <= 10; ++label) {
            table.insert(table.end(), {20 * label, 0, 0, label});
        }
        const auto check = [&](const Device& device) {
            detail::gpu::Recorder recorder(device, "test");
            PixelMap labels{upload(device, renumbered(start)), width, height};
            for (int pass = 0; pass < 3; ++pass) {
                labels = detail::segment::move_boundaries(recorder,
                                                          {.width = width,
                                                           .height = height,
                                                           .frames = 1,
                                                           .labels = skipped + 10,
                                                           .edge_cost = 500},
                                                          1, {upload(device, greys), width, height},
                                                          upload(device, table), labels);
            }
            EXPECT_TRUE(labels.words.read<std::uint32_t>() == renumbered(expected))
                << describe(device) << ", from label " << skipped + 1;
        };
        std::ranges::for_each(all_devices(), check);
        for_each_instruction_set([&] { check(Device::cpu()); });
    }
}

TEST(Boundaries, MoveAlikeAcrossTheSeamsOfTilesOfEveryHeight) {
    using namespace detail::segment;
    // Neighbours are mostly free to follow each other, so changes travel as far as they can.
    Labels table;
    for (std::uint32_t label = 1; label <= 3; ++label) {
        table.insert(table.end(), {20 * label, 0, 0, 1});
    }
    auto random = seeded(5);
    constexpr std::uint32_t width = 101;
    for (const std::uint32_t height : {75U, 1101U, 3201U}) {
        const PixelMap coarse{.width = halved_side(width, 1), .height = halved_side(height, 1)};
        Labels start(coarse.frame_pixels());
        std::ranges::generate(start, [&] { return 1 + (random() % 3); });
        Labels greys(std::size_t{width} * height);
        std::ranges::generate(
            greys, [&] { return random() % 50 == 0 ? masked_pixel : 20 + (random() % 24); });
        const auto moved_on = [&](const Device& device) {
            detail::gpu::Recorder recorder(device, "test");
            return detail::segment::move_boundaries(
                       recorder,
                       {.width = width, .height = height, .frames = 1, .labels = 3, .edge_cost = 9},
                       2, {upload(device, greys), width, height}, upload(device, table),
                       {upload(device, start), coarse.width, coarse.height})
                .words.read<std::uint32_t>();
        };
        EXPECT_TRUE(moved_on(gpu()) == moved_on(Device::cpu())) << height;
    }
}

}  // namespace
}  // namespace windrow::test
