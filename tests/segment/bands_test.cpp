// The stages for bands and volumes against plain definitions. tests/python/test_supervoxels.py has
// what users see of them.
#include <windrow/bands.hpp>
#include <windrow/components.hpp>

#include "core/images.hpp"
#include "segment/band_boundaries.hpp"
#include "segment/band_clusters.hpp"
#include "segment/band_fragments.hpp"
#include "segment/band_levels.hpp"
#include "segment/band_methods.hpp"
#include "segment/scenes.hpp"
#include "support/instruction_sets.hpp"

namespace windrow::test {
namespace {

using namespace detail::segment;
using detail::gpu::Recorder;
using Place = std::array<int, 3>;

/// Grainy patches, whose samples are their own levels. A slanted sheet of them is masked.
struct Scan {
    Place size;
    int bands;
    std::vector<std::uint8_t> samples;
    std::vector<std::uint8_t> mask;

    Scan(Place sides, int count) : size(sides), bands(count) {
        auto random = seeded(3);
        for (int pixel = 0; pixel < pixels(); ++pixel) {
            const auto [x, y, z] = place_of(pixel);
            for (int band = 0; band < bands; ++band) {
                const int level = patch_at((3 * x) + z, (3 * y) + (2 * z)) * (53 + band) % 200;
                samples.push_back(level + (random() % 40));
            }
            mask.push_back((x + y + z) % 31 != 9 ? 1 : 0);
        }
    }

    [[nodiscard]] int pixels() const { return size[0] * size[1] * size[2]; }
    [[nodiscard]] Place place_of(int pixel) const {
        return {pixel % size[0], pixel / size[0] % size[1], pixel / size[0] / size[1]};
    }
    /// Or -1 outside.
    [[nodiscard]] int pixel_at(Place place) const {
        for (int axis = 0; axis < 3; ++axis) {
            if (place[axis] < 0 || place[axis] >= size[axis]) {
                return -1;
            }
        }
        return (((place[2] * size[1]) + place[1]) * size[0]) + place[0];
    }
    [[nodiscard]] Image on(const Device& device, bool masked = true) const {
        return volume(
            upload(device, samples, {size[2], size[1], size[0], bands}),
            {{1.5, 1, 1}, masked ? upload(device, mask, {size[2], size[1], size[0]}) : Array()});
    }
    [[nodiscard]] BandMap map(Recorder& recorder) const {
        return convert(recorder, detail::any_raster_of(on(recorder.device())),
                       std::vector(bands, ValueRange{0, 255}));
    }
};

/// One round of clustering in cells of 8 pixels a side, where a pixel of distance costs 64.
struct Clustered {
    static constexpr int side = 8;
    static constexpr BandMetric metric{
        .gain = {1 << (gain_shift - 1), 1 << (gain_shift - 1), 1 << (gain_shift - 1)},
        .reach = {1024, 1024, 1024},
        .weight = 3,
        .most_distance = 1 << 24,
        .seed_weight = 3};

    Clustered(const Device& device, const Scan& of)
        : scan(of),
          recorder(device, "test"),
          map(scan.map(recorder)),
          labels(pixel_words(recorder, scan.pixels())),
          grid{as_u32(scan.size[0] / side), as_u32(scan.size[1] / side),
               as_u32(std::max(scan.size[2] / side, 1))},
          clusters(BandClusters::seed(recorder, map, metric, grid, {1, 1, 1}, labels)),
          centers(clusters.centers().centers.read<std::uint32_t>()),
          means(clusters.centers().means.read<std::uint32_t>()) {}

    static std::uint32_t as_u32(int value) { return value; }

    [[nodiscard]] int mean(std::uint32_t label, int band) const {
        return static_cast<int>(means[((label - 1) * map.words()) + (band / 4)] >> (band % 4 * 8)) &
               255;
    }

    [[nodiscard]] int cost(std::uint32_t label, int pixel) const {
        int sum = 0;
        for (int band = 0; band < scan.bands; ++band) {
            const int step = scan.samples[(pixel * scan.bands) + band] - mean(label, band);
            sum += 3 * step * step;
        }
        for (int axis = 0; axis < 3; ++axis) {
            const int offset = ((16 * scan.place_of(pixel)[axis]) -
                                static_cast<int>(centers[(4 * (label - 1)) + axis])) >>
                               1;
            sum += offset * offset;
        }
        return sum;
    }

    [[nodiscard]] std::uint32_t label_of_cell(int x, int y, int z) const {
        const bool inside =
            as_u32(x) < grid.columns && as_u32(y) < grid.rows && as_u32(z) < grid.slices;
        return inside ? 1 + x + (grid.columns * (y + (grid.rows * z))) : 0;
    }

    const Scan& scan;
    Recorder recorder;
    BandMap map;
    Array labels;
    Grid grid;
    BandClusters clusters;
    Labels centers;
    Labels means;
};

/// Calls check(round, the labels of its cells) for a volume and an image on each device.
void for_each_round(const std::function<void(Clustered&, const Labels&)>& check) {
    for (const Scan& scan : {Scan({24, 16, 16}, 1), Scan({40, 24, 1}, 11)}) {
        for (const Device& device : all_devices()) {
            SCOPED_TRACE(describe(device));
            Clustered round(device, scan);
            check(round, round.labels.read<std::uint32_t>());
        }
    }
}

TEST(BandStages, StartEachCenterAtTheMeanOfItsCell) {
    for_each_round([](Clustered& round, const Labels& cells) {
        const Scan& scan = round.scan;
        std::vector sums(round.grid.cells() + 1, std::vector<double>(4 + scan.bands));
        for (int pixel = 0; pixel < scan.pixels(); ++pixel) {
            const Place place = scan.place_of(pixel);
            ASSERT_EQ(
                cells[pixel],
                scan.mask[pixel] * round.label_of_cell(place[0] / 8, place[1] / 8, place[2] / 8));
            for (int i = 0; i < 4 + scan.bands; ++i) {
                sums[cells[pixel]][i] += i < 3    ? 16 * place[i]
                                         : i == 3 ? 1
                                                  : scan.samples[(pixel * scan.bands) + i - 4];
            }
        }
        for (std::uint32_t label = 1; label < sums.size(); ++label) {
            const auto mean = [&](int i) { return std::lround(sums[label][i] / sums[label][3]); };
            for (int axis = 0; axis < 3; ++axis) {
                EXPECT_EQ(round.centers[(4 * (label - 1)) + axis], mean(axis));
            }
            for (int band = 0; band < scan.bands; ++band) {
                EXPECT_EQ(round.mean(label, band), mean(4 + band));
            }
        }
    });
}

TEST(BandStages, AssignEachPixelToTheNearestCenterOfTheCellsAround) {
    for_each_round([](Clustered& round, const Labels&) {
        round.clusters.assign(round.labels);
        const Labels labels = round.labels.read<std::uint32_t>();
        for (int pixel = 0; pixel < round.scan.pixels(); ++pixel) {
            ASSERT_EQ(labels[pixel] != 0, round.scan.mask[pixel] != 0);
            const auto [x, y, z] = round.scan.place_of(pixel);
            for (int i = 0; i < 27 && labels[pixel] != 0; ++i) {
                const std::uint32_t other = round.label_of_cell(
                    (x / 8) + (i % 3) - 1, (y / 8) + (i / 3 % 3) - 1, (z / 8) + (i / 9) - 1);
                // The lowest five bits of a cost break ties.
                ASSERT_TRUE(other == 0 ||
                            round.cost(labels[pixel], pixel) / 32 <= round.cost(other, pixel) / 32);
            }
        }
    });
}

constexpr std::array<Place, 6> faces{
    {{0, 0, -1}, {0, -1, 0}, {-1, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

Place sum_of(Place a, Place b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }

/// The label that a pixel has after its turn, where a differing face costs 300 and an edge 100.
std::uint32_t moved(const Clustered& round, const Labels& labels, int pixel) {
    const auto beside = [&](Place offset) {
        const int other = round.scan.pixel_at(sum_of(round.scan.place_of(pixel), offset));
        return other < 0 ? 0 : labels[other];
    };
    const std::uint32_t own = labels[pixel];
    const auto* const first = std::ranges::find_if(
        faces, [&](Place face) { return beside(face) != own && beside(face) != 0; });
    if (own == 0 || first == faces.end()) {
        return own;
    }
    const std::uint32_t rival = beside(*first);
    const auto vote = [&](Place offset) {
        return static_cast<int>(beside(offset) == rival) - static_cast<int>(beside(offset) == own);
    };
    int gain = round.cost(own, pixel) - round.cost(rival, pixel);
    std::array<int, 6> groups{0, 1, 2, 3, 4, 5};
    for (int a = 0; a < 6; ++a) {
        gain += 300 * vote(faces[a]);
        for (int b = 0; b < a; ++b) {
            const Place edge = sum_of(faces[a], faces[b]);
            gain += a + b != 5 ? 100 * vote(edge) : 0;
            if (a + b != 5 && beside(faces[a]) == own && beside(faces[b]) == own &&
                beside(edge) == own) {
                std::ranges::replace(groups, +groups[a], +groups[b]);
            }
        }
    }
    std::set<int> pieces;
    for (int a = 0; a < 6; ++a) {
        if (beside(faces[a]) == own) {
            pieces.insert(groups[a]);
        }
    }
    return gain > 0 && pieces.size() == 1 ? rival : own;
}

TEST(BandStages, MoveBoundariesWhereItPaysAndKeepsLabelsConnected) {
    for_each_round([](Clustered& round, const Labels& cells) {
        move_boundaries(round.recorder,
                        {.size = round.map.size(),
                         .gain = Clustered::metric.gain,
                         .reach = Clustered::metric.reach,
                         .face_costs = {300, 300, 300},
                         .edge_costs = {100, 100, 100},
                         .most_distance = Clustered::metric.most_distance},
                        round.map, round.clusters.centers(), round.labels);
        Labels expected = cells;
        for (int turn = 0; turn < 8; ++turn) {
            for (int pixel = 0; pixel < round.scan.pixels(); ++pixel) {
                const auto [x, y, z] = round.scan.place_of(pixel);
                if ((x % 2) + (y % 2 * 2) + (z % 2 * 4) == turn) {
                    expected[pixel] = moved(round, expected, pixel);
                }
            }
        }
        EXPECT_NE(expected, cells);
        EXPECT_EQ(round.labels.read<std::uint32_t>(), expected);
    });
}

TEST(BandStages, JoinFragmentsToTheNearestKeptNeighborAndFillTheCount) {
    // Cluster 2 has pieces of 4, 1, 2 and 3, and its mean is nearer to that of 3 than of 1.
    const Labels clusters{2, 2, 2, 2, 1, 1, 2, 3, 3, 2, 2, 4, 0, 2, 2, 2, 0, 1};
    for (const Device& device : all_devices()) {
        const auto joined = [&](const FragmentRule& rule) {
            Recorder recorder(device, "test");
            return join_fragments(recorder, upload(device, clusters), {1, 1, 18, 3},
                                  upload(device, Labels{10, 50, 60, 52}), 1, rule)
                .labels.read<std::uint32_t>();
        };
        EXPECT_EQ(joined({.min_size = 3}),
                  (Labels{1, 1, 1, 1, 2, 2, 3, 3, 3, 4, 4, 4, 0, 5, 5, 5, 0, 6}));
        EXPECT_EQ(joined({.min_size = 1, .most_labels = 6}),
                  (Labels{1, 1, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 0, 6, 6, 6, 0, 7}));
    }
}

std::vector<Labels> every_method(const Image& image) {
    return {labels_of(superpixels(image, {.count = 150, .iterations = 2})),
            labels_of(superpixels(image, {.count = 40, .iterations = 2, .oversample = 3})),
            labels_of(slic(image, {.count = 100, .iterations = 2})),
            slic_variant(image, {.count = 100, .iterations = 2}, {.connected = false, .zero = true})
                .read<std::uint32_t>()};
}

TEST(BandMethods, GiveTheSameBytesWithEveryVectorWidth) {
    for (const Scan& scan : {Scan({37, 21, 19}, 1), Scan({35, 17, 9}, 7), Scan({131, 67, 1}, 3),
                             Scan({97, 50, 1}, 11)}) {
        const std::vector expected = every_method(scan.on(Device::cpu({.threads = 2})));
        for_each_instruction_set(
            [&] { EXPECT_TRUE(every_method(scan.on(Device::cpu({.threads = 1}))) == expected); });
    }
}

TEST(BandMethods, GiveTheSameBytesInBlocksWhereABindingIsTooSmall) {
    for (const auto& [scan, masked] :
         {std::pair(Scan({67, 63, 65}, 1), true), std::pair(Scan({331, 283, 1}, 11), false)}) {
        ASSERT_GT(scan.pixels() * ((scan.bands + 3) / 4) * 4, restricted_binding_bytes);
        EXPECT_TRUE(every_method(scan.on(restricted_gpu(), masked)) ==
                    every_method(scan.on(Device::cpu(), masked)));
        // Cells so small that the full size is clustered.
        const SuperpixelsOptions small{.size = 7, .iterations = 2};
        EXPECT_TRUE(labels_of(superpixels(scan.on(restricted_gpu(), false), small)) ==
                    labels_of(superpixels(scan.on(Device::cpu(), false), small)));
    }
}

TEST(VolumeComponents, GiveTheSameBytesInBlocksWhereABindingIsTooSmall) {
    const Shape shape{107, 99, 101};
    std::vector<std::uint8_t> flags(shape[0] * shape[1] * shape[2]);
    ASSERT_GT(std::ssize(flags), restricted_binding_bytes);
    auto random = seeded(5);
    std::ranges::generate(flags, [&] { return random() % 10 == 0 ? 1 : 0; });
    const auto labels_on = [&](const Device& device) {
        return connected_components(upload(device, flags, shape), {26})
            .labels.read<std::uint32_t>();
    };
    EXPECT_TRUE(labels_on(restricted_gpu()) == labels_on(Device::cpu()));
}

TEST(BandMethods, SumPastThirtyTwoBitsWithoutOverflow) {
    const Scan scan({70'000, 3, 1}, 1);
    const SlicOptions options{.count = 2, .compactness = 200, .iterations = 2, .row_step = 1};
    const Labels labels = labels_of(slic(scan.on(gpu(), false), options));
    EXPECT_TRUE(labels == labels_of(slic(scan.on(Device::cpu(), false), options)));
    EXPECT_NEAR(std::ranges::count(labels, 1U), scan.pixels() / 2., scan.pixels() / 20.);
}

}  // namespace
}  // namespace windrow::test
