// What SLIC and the adaptive method both promise.
#include <cmath>
#include <functional>
#include <numeric>

#include "gpu/testing.hpp"
#include "segment/scenes.hpp"
#include "segment/tuning.hpp"
#include "support/instruction_sets.hpp"
#include "support/needs_gpu.hpp"

namespace windrow::test {
namespace {

enum class Method { slic, adaptive };

class BothMethods : public testing::TestWithParam<Method> {
protected:
    /// Each method keeps its own defaults for compactness and iterations.
    static SlicOptions for_slic(const SuperpixelsOptions& options) {
        return {.count = options.count,
                .size = options.size,
                .mask = options.mask,
                .range = options.range,
                .previous = options.previous};
    }

    static Superpixels segment(const Image& image, const SuperpixelsOptions& options) {
        return GetParam() == Method::slic ? slic(image, for_slic(options))
                                          : superpixels(image, options);
    }

    static Superpixels segment_batch(const Array& images, const SuperpixelsOptions& options) {
        return GetParam() == Method::slic ? slic_batch(images, for_slic(options))
                                          : superpixels_batch(images, options);
    }

    /// The labels, after checking that they are a partition and the same on every device.
    template <class T>
    static Labels everywhere(const Scene<T>& scene, SuperpixelsOptions options) {
        Labels first;
        for (const Device& device : all_devices()) {
            SCOPED_TRACE(testing::Message()
                         << describe(device) << ", " << scene.width << "x" << scene.height);
            options.mask = options.mask ? options.mask.to(device) : Array();
            const Superpixels result = segment(scene.on(device), options);
            EXPECT_TRUE(is_partition(result));
            first = first.empty() ? labels_of(result) : first;
            EXPECT_TRUE(labels_of(result) == first);
        }
        return first;
    }

    template <class T = std::uint8_t, class Inside>
    static Array mask_of(int width, int height, const Inside& inside) {
        const Scene<T> mask =
            draw<T>(width, height, 1, [&](int x, int y, int) { return inside(x, y); });
        return upload(Device::cpu(), mask.samples, {height, width});
    }
};

INSTANTIATE_TEST_SUITE_P(, BothMethods, testing::Values(Method::slic, Method::adaptive),
                         [](const auto& test) {
                             return test.param == Method::slic ? "Slic" : "Adaptive";
                         });

TEST_P(BothMethods, FollowEdgesAndComeCloseToTheCount) {
    const Labels labels = everywhere(patches(331, 257, 1, 16), {.count = 300});
    // Some patches are thinner than a cell, and a few clusters that start on an edge end up empty.
    EXPECT_GT(accuracy(labels, 331, patch_at), 0.96);
    EXPECT_NEAR(std::ranges::max(labels), 300, 60);
}

TEST_P(BothMethods, FollowEdgesInGreyImages) {
    const auto in_disc = [](int x, int y) { return std::hypot(x - 83, y - 71) < 47 ? 1 : 0; };
    // The first two pixels span the range, so the disc's contrast stays a modest 50 levels.
    const auto scene = draw(180, 150, 1, [&](int x, int y, int) {
        return y == 0 && x < 2 ? x * 255 : 100 + (50 * in_disc(x, y));
    });
    EXPECT_GT(accuracy(everywhere(scene, {.count = 60}), 180, in_disc), 0.995);
}

TEST_P(BothMethods, GiveTheSameBytesOverSizesAndCounts) {
    auto random = seeded(7);
    for (int i = 0; i < 24; ++i) {
        const auto width = static_cast<int>(1 + (random() % 190));
        const auto height = static_cast<int>(1 + (random() % 140));
        everywhere(patches(width, height, i, 1 + (i * 2)), {.count = 1 + (i * i * i / 4)});
    }
}

TEST_P(BothMethods, GiveTheSameBytesWithEveryVectorWidthAndOnARestrictedGpu) {
    const Scene scene = patches(403, 301);
    for (const double size : {5., 23., 150.}) {
        const Labels expected = labels_of(segment(scene.on(gpu()), {.size = size}));
        for_each_instruction_set([&] {
            EXPECT_TRUE(labels_of(segment(scene.on(Device::cpu()), {.size = size})) == expected);
        });
        EXPECT_TRUE(labels_of(segment(scene.on(restricted_gpu()), {.size = size})) == expected);
    }
}

TEST(Superpixels, GiveTheSameBytesWhereAGpuDividesItsWorkAsForALargeImage) {
    // Rows count for that, and cells this small are connected at full size.
    const Scene scene = patches(6, detail::segment::few_root_words + 1);
    const auto labels_on = [&](const Device& device) {
        return labels_of(superpixels(scene.on(device), {.size = 3, .iterations = 1}));
    };
    EXPECT_TRUE(labels_on(gpu()) == labels_on(Device::cpu()));
}

TEST_P(BothMethods, TakeSinglePixelsLinesAndTinyCells) {
    EXPECT_EQ(everywhere(patches(1, 1), {}), Labels{1});
    EXPECT_NEAR(std::ranges::max(everywhere(patches(1, 700), {.count = 35})), 35, 4);
    EXPECT_NEAR(std::ranges::max(everywhere(patches(70001, 1), {.count = 40000})), 40000, 12000);
    EXPECT_NEAR(std::ranges::max(everywhere(patches(80, 60, 1, 4), {.size = 2})), 1200, 120);
    EXPECT_EQ(std::ranges::max(everywhere(patches(9, 7), {.count = 1'000'000'000'000})), 63);
    EXPECT_EQ(std::ranges::max(everywhere(patches(90, 70), {.count = 1})), 1);
}

TEST_P(BothMethods, CutAFlatImageAlongTheGrid) {
    const Labels labels =
        everywhere(draw(96, 64, 3, [](int, int, int) { return 90; }), {.size = 32});
    for (int i = 0; i < 96 * 64; ++i) {
        ASSERT_EQ(labels[i], 1 + (i % 96 / 32) + (i / 96 / 32 * 3)) << "pixel " << i;
    }
}

TEST_P(BothMethods, KeepTheirCountOnPureNoise) {
    auto random = seeded(3);
    const auto noise = draw(300, 200, 3, [&](int, int, int) { return random(); });
    EXPECT_NEAR(std::ranges::max(everywhere(noise, {.count = 150})), 150, 15);
}

TEST_P(BothMethods, KeepTheirCountOnACheckerboard) {
    // Squares smaller than a cell, a little smaller, and larger.
    for (const int side : {3, 10, 12, 20, 32}) {
        const auto board = draw(
            192, 192, 1, [&](int x, int y, int) { return ((x / side) + (y / side)) % 2 * 255; });
        EXPECT_NEAR(std::ranges::max(everywhere(board, {.count = 196})), 196, 19) << side;
    }
}

TEST_P(BothMethods, GiveOnePictureTheSameLabelsInEveryTypeAndRange) {
    const Scene scene = patches(121, 90);
    const auto as = [&]<class T>(T, double scale, double offset) {
        std::size_t next = 0;
        return draw<T>(121, 90, 3,
                       [&](int, int, int) { return (scene.samples[next++] * scale) + offset; });
    };
    const Labels expected = everywhere(scene, {.count = 50});
    EXPECT_TRUE(everywhere(as(std::uint16_t{}, 257, 0), {.count = 50}) == expected);
    EXPECT_TRUE(everywhere(as(std::uint16_t{}, 16, 0), {.count = 50}) == expected);
    EXPECT_TRUE(everywhere(as(float{}, 1. / 255, 0), {.count = 50}) == expected);
    EXPECT_TRUE(everywhere(as(float{}, 0.375, 200), {.count = 50}) == expected);
    EXPECT_TRUE(everywhere(as(float{}, 2e36, -3e38), {.count = 50}) == expected);
}

TEST_P(BothMethods, ClampToAStatedRange) {
    const Scene scene = patches(121, 90);
    std::size_t next = 0;
    auto dim = draw<float>(121, 90, 3, [&](int, int, int) { return scene.samples[next++]; });
    Scene clamped = scene;
    dim.samples[5000] = 1e30F;
    clamped.samples[5000] = 255;
    EXPECT_TRUE(everywhere(dim, {.count = 50, .range = ValueRange{0, 255}}) ==
                everywhere(clamped, {.count = 50, .range = ValueRange{0, 255}}));
    EXPECT_FALSE(everywhere(dim, {.count = 50}) == everywhere(clamped, {.count = 50}));
}

TEST_P(BothMethods, SpendTheCountOnWhatTheMaskLeaves) {
    const auto disc = [](int x, int y) { return std::hypot(x - 120, y - 90) < 60; };
    const auto ring = [](int x, int y) { return std::abs(std::hypot(x - 120, y - 90) - 70) < 2; };
    for (const std::function<bool(int, int)>& inside : {std::function(disc), std::function(ring)}) {
        const Labels labels =
            everywhere(draw(260, 200, 3, [](int x, int y, int) { return (x + y) / 2; }),
                       {.count = 60, .mask = mask_of(260, 200, inside)});
        for (int i = 0; i < 260 * 200; ++i) {
            ASSERT_EQ(labels[i] != 0, inside(i % 260, i / 260)) << "pixel " << i;
        }
        EXPECT_NEAR(std::ranges::max(labels), 60, 9);
    }
}

TEST_P(BothMethods, NeverSpanAGapInTheMask) {
    const Scene scene = patches(150, 110);
    // everywhere() checks that each label is one piece.
    everywhere(scene,
               {.count = 12, .mask = mask_of(150, 110, [](int x, int y) { return x != y + 9; })});
    const Array specks = mask_of(150, 110, [](int x, int y) { return x % 4 == 0 && y % 4 == 0; });
    EXPECT_EQ(std::ranges::max(everywhere(scene, {.count = 600, .mask = specks})), 38 * 28);
    const Array checks = mask_of(150, 110, [](int x, int y) { return (x + y) % 2; });
    EXPECT_EQ(std::ranges::max(everywhere(scene, {.size = 6, .mask = checks})), 150 * 110 / 2);
    const Array nothing = mask_of(150, 110, [](int, int) { return 0; });
    EXPECT_EQ(everywhere(scene, {.mask = nothing}), Labels(150 * 110));
}

TEST_P(BothMethods, TreatTransparencyAsAMaskAndIgnoreWhatItHides) {
    const Scene scene = patches(121, 90);
    const auto with_alpha = [&](int edge) {
        return draw(121, 90, 4, [&](int x, int y, int channel) {
            if (channel == 3) {
                return x < edge ? 0 : 1 + x;
            }
            return x < edge ? 255 : int{scene.samples[(((y * 121) + x) * 3) + channel]};
        });
    };
    const Array mask =
        mask_of<std::int32_t>(121, 90, [](int x, int) { return x < 41 ? 0 : 1 << 20; });
    EXPECT_TRUE(everywhere(with_alpha(41), {.count = 30}) ==
                everywhere(scene, {.count = 30, .mask = mask.reshape({90, 121, 1})}));
    EXPECT_TRUE(everywhere(with_alpha(0), {.count = 30}) == everywhere(scene, {.count = 30}));
}

TEST_P(BothMethods, GiveAnOpaquePictureTheLabelsOfItsColours) {
    const Scene scene = patches(260, 200);
    const Scene opaque = draw(260, 200, 4, [&](int x, int y, int channel) {
        return channel == 3 ? 255 : int{scene.samples[(((y * 260) + x) * 3) + channel]};
    });
    for (const SuperpixelsOptions& options :
         {SuperpixelsOptions{.count = 20}, {.size = 50}, {.count = 8, .oversample = 3}}) {
        EXPECT_TRUE(everywhere(opaque, options) ==
                    labels_of(segment(scene.on(Device::cpu()), options)));
    }
}

TEST_P(BothMethods, RefuseNanUnlessItIsMasked) {
    auto scene = draw<float>(40, 30, 3, [](int x, int y, int) { return x * y; });
    scene.samples[(((7 * 40) + 5) * 3) + 1] = NAN;
    for (const Device& device : all_devices()) {
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, "NaN",
                           [&] { return segment(scene.on(device), {}); }));
    }
    const Array mask = mask_of(40, 30, [](int x, int y) { return x != 5 || y != 7; });
    EXPECT_EQ(everywhere(scene, {.count = 9, .mask = mask})[(7 * 40) + 5], 0);
}

TEST_P(BothMethods, GiveEachImageOfABatchItsOwnLabels) {
    // More than the restricted GPU can bind at once, and each image in a range of its own.
    constexpr int images = 21;
    std::vector<std::uint8_t> samples;
    for (int i = 0; i < images; ++i) {
        const Scene scene = patches(133, 101, i, 5 + (2 * i));
        samples.insert(samples.end(), scene.samples.begin(), scene.samples.end());
    }
    const Shape shape{images, 101, 133, 3};
    const Array all = upload(Device::cpu(), samples, shape);
    const Array masks = mask_of(133, 101 * images, [](int x, int y) {
                            return x > y / 20;
                        }).reshape({images, 101, 133});
    for (const auto& [size, masked] : {std::pair{0., false}, {0., true}, {17., true}}) {
        Labels labels;
        Labels counts;
        for (int i = 0; i < images; ++i) {
            const Superpixels alone =
                segment(to_image(all.slice(i, i + 1).reshape({101, 133, 3})),
                        {.count = 40,
                         .size = size,
                         .mask = masked ? masks.slice(i, i + 1).reshape({101, 133}) : Array()});
            std::ranges::copy(labels_of(alone), std::back_inserter(labels));
            counts.push_back(count_of(alone));
        }
        for (const Device& device : {Device::cpu(), masked ? gpu() : restricted_gpu()}) {
            const Superpixels batch = segment_batch(
                all.to(device),
                {.count = 40, .size = size, .mask = masked ? masks.to(device) : Array()});
            EXPECT_EQ(batch.labels.shape(), (Shape{images, 101, 133}));
            EXPECT_TRUE(labels_of(batch) == labels) << describe(device);
            EXPECT_EQ(batch.count.read<std::uint32_t>(), counts);
        }
    }
    EXPECT_EQ(segment_batch(all.slice(0, 0), {}).labels.shape(), (Shape{0, 101, 133}));
}

TEST_P(BothMethods, HoldStillInAVideoWhereThePictureDoes) {
    // Fresh grain in each frame, and a bright square that appears on the left.
    const auto in_square = [](int x, int y) {
        return x > 20 && x < 63 && y > 50 && y < 97 ? 1 : 0;
    };
    const Scene first = patches(320, 200, 1, 8);
    Scene second = patches(320, 200, 2, 8);
    for (int i = 0; i < std::ssize(second.samples); ++i) {
        second.samples[i] = in_square(i / 3 % 320, i / 3 / 320) != 0 ? 255 : second.samples[i];
    }
    const Superpixels previous = segment(first.on(gpu()), {.count = 160});
    const Labels before = labels_of(previous);
    EXPECT_TRUE(everywhere(first, {.previous = previous}) == before);

    const auto changes_on_the_right = [&](const Labels& after) {
        int changes = 0;
        for (int i = 0; i < 320 * 200; ++i) {
            const bool moved =
                i % 320 > 160 && (after[i] == after[i - 1]) != (before[i] == before[i - 1]);
            changes += moved ? 1 : 0;
        }
        return changes;
    };
    const Labels warm = everywhere(second, {.previous = previous});
    EXPECT_LT(changes_on_the_right(warm),
              changes_on_the_right(everywhere(second, {.count = 160})) / 10);
    EXPECT_GT(accuracy(warm, 320, in_square), 0.998);

    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "32x20 u8, got 320x200 u8",
                       [&] { return segment(patches(32, 20).on(gpu()), {.previous = previous}); }));
}

TEST_P(BothMethods, ReadWrappedRowsWithAStride) {
    const Scene scene = patches(100, 80);
    const ImageView flipped_crop{&scene.samples[((79 * 100) + 3) * 3], 90, 80, 3, DType::u8, -300};
    EXPECT_TRUE(labels_of(segment(wrap(Device::cpu(), flipped_crop), {.count = 20})) ==
                labels_of(segment(upload(gpu(), flipped_crop), {.count = 20})));
}

TEST_P(BothMethods, LeakNothingWhenMemoryRunsOut) {
    for (const Device& device : {Device::cpu({.threads = 2}), restricted_gpu()}) {
        const Image image = patches(90, 70).on(device);
        const Labels expected = labels_of(segment(image, {.count = 20}));
        const std::int64_t live = device.counters().live_bytes;
        for (std::int64_t skip = 0;; ++skip) {
            detail::gpu::inject_allocation_failure(device, skip);
            try {
                EXPECT_TRUE(labels_of(segment(image, {.count = 20})) == expected);
                EXPECT_GT(skip, 10);
                break;
            } catch (const Error& error) {
                ASSERT_EQ(error.code(), ErrorCode::out_of_memory);
            }
        }
        detail::gpu::inject_allocation_failure(device, -1);
        device.wait();
        EXPECT_EQ(device.counters().live_bytes, live);
    }
}

TEST_P(BothMethods, GiveBackTheMemoryOfABatchsThreads) {
    const Device device = Device::cpu({.threads = 2});
    const Array images = to_array(patches(40, 6 * 30).on(device)).reshape({6, 30, 40, 3});
    const Labels expected = labels_of(segment_batch(images, {.count = 12}));
    const std::int64_t live = device.counters().live_bytes;
    // The result takes the first two allocations, and the threads the next.
    for (const std::int64_t skip : {2, 5}) {
        detail::gpu::inject_allocation_failure(device, skip);
        // A thread tries once more, after it has let go of its idle memory.
        EXPECT_TRUE(labels_of(segment_batch(images, {.count = 12})) == expected);
        EXPECT_EQ(device.counters().live_bytes, live);
    }
    std::vector<float> floats(6 * 30 * 40);
    floats[3 * 30 * 40] = NAN;
    EXPECT_THROW(segment_batch(upload(device, floats, {6, 30, 40}), {}), Error);
    EXPECT_EQ(device.counters().live_bytes, live);
}

TEST_P(BothMethods, RefuseBadInput) {
    const Device cpu = Device::cpu();
    const Image image = patches(8, 6).on(cpu);
    const auto refuses = [&](const std::string& words, const SuperpixelsOptions& options) {
        return throws(ErrorCode::invalid_argument, words, [&] { return segment(image, options); });
    };
    EXPECT_TRUE(refuses("count must be at least 1, got 0", {.count = 0}));
    EXPECT_TRUE(refuses("size must be at least 1, got -3", {.size = -3}));
    EXPECT_TRUE(refuses("size must be", {.size = NAN}));
    EXPECT_TRUE(refuses("got 5 to 5", {.range = ValueRange{5, 5}}));
    EXPECT_TRUE(refuses("(6, 8), got (8, 6)", {.mask = Array::zeros(cpu, DType::u8, {8, 6})}));
    EXPECT_TRUE(refuses("integers, got f32", {.mask = Array::zeros(cpu, DType::f32, {6, 8})}));
    Superpixels made_up;
    made_up.labels = Array::zeros(cpu, DType::u32, {6, 8});
    EXPECT_TRUE(refuses("previous must be", {.previous = made_up}));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "got none", [] { return segment({}, {}); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "got (2, 6, 8, 5)", [&] {
        return segment_batch(Array::zeros(cpu, DType::u8, {2, 6, 8, 5}), {});
    }));
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "pixels a side", [&] {
        return segment(to_image(Array::zeros(cpu, DType::u8, {1, 1'100'000})), {});
    }));
    needs_gpu();
    EXPECT_TRUE(refuses("device", {.mask = Array::zeros(gpu(), DType::u8, {6, 8})}));
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "1048576", [] {
        return segment(to_image(Array::zeros(restricted_gpu(), DType::u8, {600, 600})), {});
    }));
}

TEST(Superpixels, GetSquarerWithCompactnessAndNeverOverflow) {
    auto random = seeded(5);
    const auto extremes = draw(120, 90, 3, [&](int, int, int) { return random() % 2 * 255; });
    const auto border_length = [](const Labels& labels) {
        return std::inner_product(labels.begin() + 1, labels.end(), labels.begin(), 0, std::plus(),
                                  std::not_equal_to());
    };
    for (const Scene<>& scene : {patches(120, 90), extremes}) {
        std::vector<int> lengths;
        for (const double compactness : {0., 1e300}) {
            const SuperpixelsOptions options{.count = 50, .compactness = compactness};
            const Labels labels = labels_of(superpixels(scene.on(Device::cpu()), options));
            EXPECT_TRUE(labels_of(superpixels(scene.on(gpu()), options)) == labels);
            lengths.push_back(border_length(labels));
        }
        EXPECT_LT(lengths[1], lengths[0]);
    }
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "compactness",
                       [&] { return superpixels(extremes.on(gpu()), {.compactness = -1}); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "iterations",
                       [&] { return superpixels(extremes.on(gpu()), {.iterations = 0}); }));
}

TEST(Superpixels, SpendFewLabelsOnSliversOfFlatGraphics) {
    // Rings of two colours, with antialiased edges.
    const auto rings = draw(256, 256, 3, [](int x, int y, int channel) {
        const double wave = std::cos(std::hypot(x - 120, y - 133) / 12);
        const double cover = std::clamp(0.5 + (12 * wave), 0., 1.);
        return std::lerp(std::array{240, 150, 30}[channel], std::array{20, 60, 160}[channel],
                         cover);
    });
    const Labels labels = labels_of(superpixels(rings.on(gpu()), {.size = 16}));
    for_each_instruction_set([&] {
        EXPECT_TRUE(labels_of(superpixels(rings.on(Device::cpu()), {.size = 16})) == labels);
    });
    std::vector<int> areas(std::ranges::max(labels));
    for (const std::uint32_t label : labels) {
        ++areas[label - 1];
    }
    EXPECT_NEAR(static_cast<double>(areas.size()), 256, 12);
    EXPECT_LT(std::ranges::count_if(areas, [](int area) { return area < 64; }), 12);
}

TEST(ValueRange, SeesEveryByteOfAnImageThatEndsWithinAWord) {
    for (const int width : {1, 2, 3, 7}) {
        for (int odd = 0; odd < 3 * width; ++odd) {
            const auto line = draw(width, 1, 3, [&](int x, int, int channel) {
                return (3 * x) + channel == odd ? 10 + (odd % 2 * 200) : 100;
            });
            const ValueRange range = value_range(line.on(gpu()));
            EXPECT_EQ(range.low, odd % 2 == 0 ? 10 : 100);
            EXPECT_EQ(range.high, odd % 2 == 0 ? 100 : 210);
        }
    }
}

TEST(ValueRange, SpansTheVisibleSamples) {
    const auto ramp = draw<std::uint16_t>(
        50, 40, 2, [](int x, int y, int channel) { return channel == 0 ? 1000 + x + y : y; });
    const auto flat = draw<float>(5, 4, 3, [](int, int, int) { return 7; });
    for (const Device& device : all_devices()) {
        EXPECT_EQ(value_range(ramp.on(device)).low, 1001);
        EXPECT_EQ(value_range(ramp.on(device)).high, 1088);
        EXPECT_EQ(value_range(flat.on(device)).low, 0);
        EXPECT_EQ(value_range(flat.on(device)).high, 1);
    }
}

}  // namespace
}  // namespace windrow::test
