#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <windrow/bands.hpp>
#include <windrow/filters.hpp>

#include "core/arrays.hpp"
#include "core/images.hpp"
#include "large/objects.hpp"
#include "large/outlines.hpp"
#include "large/tables.hpp"
#include "large/windows.hpp"
#include "support/devices.hpp"

namespace windrow::detail::large {
namespace {

using Labels = std::vector<std::uint32_t>;

constexpr std::int64_t width = 430;
constexpr std::int64_t height = 310;
constexpr Box whole{.end = {1, height, width}};
constexpr std::int64_t block_side = 64;

Device host() { return Device::cpu({.threads = 2}); }

class MemoryScratch final : public Scratch {
public:
    void write(std::int64_t offset, std::span<const std::byte> bytes) override {
        bytes_.resize(std::max(bytes_.size(), offset + bytes.size()));
        std::ranges::copy(bytes, bytes_.begin() + offset);
    }
    void read(std::int64_t offset, std::span<std::byte> bytes) override {
        ASSERT_LE(offset + bytes.size(), bytes_.size());
        std::copy_n(bytes_.begin() + offset, bytes.size(), bytes.begin());
    }

private:
    std::vector<std::byte> bytes_;
};

Walk walk_on(const Device& device, std::int64_t window_side) {
    return {.cpu = host(),
            .run = [device](const auto& job) { job(device); },
            .multiple = block_side,
            .scratch = [] { return std::make_unique<MemoryScratch>(); },
            .max_window_pixels = window_side * window_side};
}

Source source_of(const Image& image) {
    return {any_raster_of(image), [image](const Box& part) { return crop(image, whole, part); }};
}

template <class T>
Array array_of(const std::vector<T>& values) {
    return upload(host(), values).reshape({height, width});
}

Image smooth_noise(double sigma) {
    std::mt19937 random(1);
    std::vector<std::uint16_t> samples(whole.pixels());
    std::ranges::generate(samples, std::ref(random));
    return gaussian(to_image(array_of(samples)), {sigma});
}

/// 0, 1 or 2, in winding shapes and specks.
Array shapes() {
    std::vector samples = to_array(smooth_noise(1.5)).read<std::uint16_t>();
    for (std::uint16_t& sample : samples) {
        sample = (sample > 31'500 ? 1 : 0) + (sample > 38'000 ? 1 : 0);
    }
    return array_of(samples);
}

/// Gathers what a sink gets.
struct Canvas {
    Labels labels = Labels(whole.pixels(), ~0U);

    LabelSink sink() {
        return [this](const Box& core, const Array& found) {
            core.for_each_row([&](std::int64_t z, std::int64_t y) {
                std::copy_n(host_data<std::uint32_t>(found) + core.index(z, y, core.begin[2]),
                            core.width(), &labels[whole.index(z, y, core.begin[2])]);
            });
        };
    }
};

void expect_numbered_and_connected(const Labels& labels, std::int64_t count) {
    std::set names(labels.begin(), labels.end());
    names.erase(0);
    EXPECT_EQ(std::ssize(names), count);
    EXPECT_EQ(*names.rbegin(), count);
    EXPECT_EQ(Regions(connected_components(array_of(labels))).count(), count);
}

/// How much more frequent boundaries are between the blocks than anywhere.
double seam_ratio(const Labels& labels, const Lattice& lattice) {
    std::set<std::int64_t> columns;
    for (std::int64_t block = 0; block < lattice.count(); ++block) {
        columns.insert(lattice.core(block).begin[2]);
    }
    double on_seams = 0;
    double anywhere = 0;
    for (std::int64_t i = 0; i < whole.pixels(); ++i) {
        if (i % width > 0 && labels[i] != labels[i - 1]) {
            ++anywhere;
            on_seams += static_cast<double>(columns.count(i % width));
        }
    }
    return on_seams / static_cast<double>(columns.size() - 1) / (anywhere / (width - 1));
}

std::pair<Labels, std::int64_t> segmented(const Walk& walk, const Image& image, double size) {
    const Source source = source_of(image);
    const std::vector ranges = survey_in_order(walk, source).ranges(source.format);
    const auto segment = [&](const Image& window, double side) {
        return superpixels(window, {.size = side, .range = ranges[0]}).labels;
    };
    Canvas canvas;
    const std::int64_t count =
        superpixels_in_order(walk, source, {size, 1, ranges, segment}, canvas.sink());
    return {canvas.labels, count};
}

TEST(LargeSuperpixels, CrossTheBordersOfBlocks) {
    for (const double sigma : {2, 20}) {
        const Image image = smooth_noise(sigma);
        const Walk walk = walk_on(host(), 128);
        const auto [labels, count] = segmented(walk, image, 8);
        expect_numbered_and_connected(labels, count);
        EXPECT_NEAR(count, Regions(superpixels(image, {.size = 8})).count(), count / 10.0);
        const SuperpixelPlan plan = plan_superpixels(any_raster_of(image), 8, 1);
        const Lattice lattice = walk.lattice({width, height}, plan.halo, plan.window_pixels);
        ASSERT_GE(lattice.count(), 20);
        EXPECT_LT(seam_ratio(labels, lattice), 1.3);
    }
}

TEST(LargeSuperpixels, AreTheSameOnAGpu) {
    const Image image = smooth_noise(3);
    EXPECT_EQ(segmented(walk_on(test::gpu(), 330), image, 12),
              segmented(walk_on(host(), 330), image, 12));
}

TEST(LargeSuperpixels, FromACoarseCopySpanNoGapInTheMask) {
    std::vector<std::uint8_t> shown(whole.pixels(), 1);
    std::fill_n(shown.begin() + (101 * width), width, 0);
    const Image image = masked(smooth_noise(9), array_of(shown));
    ASSERT_TRUE(plan_superpixels(any_raster_of(image), 300, 1).is_coarse());
    const auto [labels, count] = segmented(walk_on(host(), 128), image, 300);
    expect_numbered_and_connected(labels, count);
    EXPECT_TRUE(std::ranges::equal(labels, shown, {}, [](auto label) { return label != 0; }));
}

TEST(LargeComponents, AreThoseOfTheWhole) {
    const Array values = shapes();
    const Walk walk = walk_on(host(), 70);
    const Lattice lattice = walk.lattice({width, height}, {}, whole.pixels());
    for (const int connectivity : {4, 8}) {
        const Regions all = connected_components(values, {connectivity});
        const ComponentWork work{
            "labelling", 2, connectivity, {5, 400, connectivity == 8}, [&](auto, const Box& part) {
                return crop(values, whole, part);
            }};
        const Regions kept = drop_regions(all, work.drop);
        Canvas canvas;
        EXPECT_EQ(components_in_order(walk, lattice, work, canvas.sink()), kept.count());
        EXPECT_EQ(canvas.labels, kept.labels().read<std::uint32_t>());
        AreaCounts areas;
        for (const std::uint32_t area : region_stats(all).area.read<std::uint32_t>()) {
            ++areas[area];
        }
        EXPECT_EQ(count_areas(walk, lattice, work), areas);
    }
}

/// Discs, of which many touch, on a slope.
Image discs() {
    std::mt19937 random(2);
    std::vector<std::uint8_t> samples(whole.pixels());
    for (std::int64_t i = 0; i < whole.pixels(); ++i) {
        samples[i] = (i % width / 8) + (random() % 10);
    }
    for (int disc = 0; disc < 500; ++disc) {
        const Point at{0, static_cast<int>(random() % height), static_cast<int>(random() % width)};
        const Box square = Box{at, {1, at[1] + 1, at[2] + 1}}.grown({0, 4, 4}, whole);
        square.for_each_row([&](std::int64_t z, std::int64_t y) {
            for (std::int64_t x = square.begin[2]; x < square.end[2]; ++x) {
                if (((x - at[2]) * (x - at[2])) + ((y - at[1]) * (y - at[1])) < 20) {
                    samples[whole.index(z, y, x)] = 150 + (x / 8);
                }
            }
        });
    }
    return to_image(array_of(samples));
}

TEST(LargeObjects, AreThoseOfTheWhole) {
    const Image image = discs();
    for (const ObjectOptions& options :
         {ObjectOptions{}, {.diameter = 9, .threshold = 100, .drop_border = true}}) {
        const Objects expected = find_objects(image, options);
        ASSERT_GT(expected.regions.count(), 300);
        Canvas canvas;
        const CountedObjects found =
            objects_in_order(walk_on(host(), 128), source_of(image), options, canvas.sink());
        EXPECT_EQ(found.count, expected.regions.count());
        EXPECT_EQ(found.diameter, expected.diameter);
        EXPECT_EQ(found.threshold, expected.threshold);
        EXPECT_EQ(canvas.labels,
                  connected_components(expected.regions.labels()).labels.read<std::uint32_t>());
    }
    EXPECT_THROW(objects_in_order(walk_on(host(), 128), source_of(image), {.diameter = 300}, {}),
                 NeedsWhole);
}

void expect_near(const Array& found, const Array& expected) {
    EXPECT_TRUE(
        std::ranges::equal(found.read<float>(), expected.read<float>(),
                           [](float a, float b) { return std::abs(a - b) <= 1e-5 * std::abs(b); }));
}

TEST(LargeTables, AreThoseOfTheWhole) {
    const Regions regions = connected_components(shapes());
    const Image image = smooth_noise(1);
    const Lattice written = walk_on(host(), 128).lattice(any_raster_of(image));
    LabelStore store(host(), std::make_unique<MemoryScratch>());
    for (std::int64_t block = 0; block < written.count(); ++block) {
        store.add(written.core(block), crop(regions.labels(), whole, written.core(block)));
    }
    // The last blocks are thinner than the overlap.
    const Lattice lattice({{{0, 1}, {0, 99, height - 1, height}, {0, 50, width - 3, width}}}, {});
    StatsSum stats(host(), regions.count(), 1);
    ShapesSum outlines(host(), regions.count());
    AdjacencySum borders;
    for (std::int64_t block = 0; block < lattice.count(); ++block) {
        const Box core = lattice.core(block);
        const LocalRegions own = store.read(measured_window(core, whole));
        stats.add(own, core, crop(image, whole, core));
        outlines.add(own, core);
        borders.add(own, core);
    }

    const RegionStats expected = region_stats(regions, image);
    for (const auto column : {&RegionStats::area, &RegionStats::bounds}) {
        EXPECT_EQ((stats.stats().*column).read<std::uint32_t>(),
                  (expected.*column).read<std::uint32_t>());
    }
    for (const auto column : {&RegionStats::centroid, &RegionStats::mean, &RegionStats::variance,
                              &RegionStats::minimum, &RegionStats::maximum}) {
        expect_near(stats.stats().*column, expected.*column);
    }
    for (const auto column : {&RegionShapes::axis_major_length, &RegionShapes::axis_minor_length,
                              &RegionShapes::orientation, &RegionShapes::perimeter}) {
        EXPECT_EQ((outlines.finish().*column).read<float>(),
                  (region_shapes(regions).*column).read<float>());
    }
    EXPECT_EQ(to_geojson(outlines_in_order(walk_on(host(), 128), lattice, store, expected.bounds)),
              to_geojson(region_polygons(regions)));
    const Adjacency found = borders.finish(host());
    for (const auto column : {&Adjacency::edges, &Adjacency::lengths}) {
        EXPECT_EQ((found.*column).read<std::uint32_t>(),
                  (region_adjacency(regions).*column).read<std::uint32_t>());
    }
}

TEST(LargeSources, BufferedRowsAreReadOnceAPass) {
    const Image image = smooth_noise(1);
    std::int64_t rows = 0;
    const auto read_rows = [&](const Box& part) {
        EXPECT_EQ(part.width(), width);
        rows += part.rows();
        return crop(image, whole, part);
    };
    const Walk walk = walk_on(host(), 80);
    const Source source = buffered(walk, {any_raster_of(image), read_rows});
    const Lattice lattice = walk.lattice(source.format, {0, 7, 7});
    for (const int pass : {1, 2}) {
        walk.each("reading", lattice, [&](std::int64_t block) {
            const Box window = lattice.core(block).grown({0, 7, 7}, whole);
            EXPECT_EQ(to_array(source.read(window)).read<std::uint16_t>(),
                      to_array(crop(image, whole, window)).read<std::uint16_t>());
        });
        EXPECT_EQ(rows, pass * height);
    }
}

}  // namespace
}  // namespace windrow::detail::large
