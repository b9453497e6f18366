// Bands, volumes and masks in the filters, in levels and in drawing.

#include <algorithm>
#include <cmath>
#include <limits>
#include <windrow/bands.hpp>
#include <windrow/filters.hpp>
#include <windrow/levels.hpp>
#include <windrow/regions.hpp>

#include "morphology/voxels.hpp"
#include "support/instruction_sets.hpp"

namespace windrow::test {
namespace {

using Numbers = std::vector<double>;

constexpr std::array all_types{DType::u8,  DType::i8,  DType::u16, DType::i16,
                               DType::u32, DType::i32, DType::f32};
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Any image, for plain definitions.
struct Scene {
    DType dtype = DType::u8;
    std::vector<Voxels> planes;
    std::optional<Voxels> mask;
    std::array<double, 3> spacing{1, 1, 1};
    bool is_picture = false;

    [[nodiscard]] int count() const { return static_cast<int>(planes.size()); }
    [[nodiscard]] int size() const { return planes[0].size(); }
    [[nodiscard]] bool shows(int pixel) const { return !mask || mask->values[pixel] != 0; }

    [[nodiscard]] Image on(const Device& device) const {
        Voxels interleaved{{1, size(), count()}};
        for (int i = 0; i < interleaved.size(); ++i) {
            interleaved.values[i] = planes[i % count()].values[i / count()];
        }
        Shape shape = planes[0].shape();
        shape.push_back(count());
        const Array samples = interleaved.on(device, dtype).reshape(shape);
        const Image image = is_picture          ? to_image(samples)
                            : shape.size() == 3 ? bands(samples)
                                                : volume(samples, {.spacing = spacing});
        return mask ? masked(image, mask->on(device, DType::u8)) : image;
    }

    [[nodiscard]] ValueRange range_of(int band) const {
        ValueRange range{1e300, -1e300};
        for (int i = 0; i < size(); ++i) {
            if (const double value = planes[band].values[i]; shows(i) && std::isfinite(value)) {
                range = {std::min(range.low, value), std::max(range.high, value)};
            }
        }
        return range;
    }
};

/// Noise whose first band spans the type, and whose others have ever less of its top.
Scene scene_of(DType dtype, Place sides, int count, bool has_mask = false) {
    Scene scene{dtype};
    detail::with_value_type(dtype, [&]<class T>(T) {
        using Limits = std::numeric_limits<std::conditional_t<std::is_integral_v<T>, T, short>>;
        const std::int64_t span = std::int64_t{Limits::max()} - Limits::min();
        for (int band = 0; band < count; ++band) {
            const std::int64_t low =
                Limits::max() - std::max<std::int64_t>(span >> (band % 7 * 5), 9);
            scene.planes.push_back(noise(sides, low, Limits::max(), band + 1));
        }
    });
    if (has_mask) {
        scene.mask = sprinkled(sides, 4, false);
    }
    return scene;
}

Numbers samples_of(const Image& image) { return numbers_of(to_array(image)); }

std::string title(const Scene& scene) {
    return testing::PrintToString(scene.planes[0].sides) + " x " + std::to_string(scene.count()) +
           " " + std::string(name_of(scene.dtype)) + (scene.mask ? " masked" : "");
}

/// Gives the CPU's samples, once each instruction set and the GPU have given the same.
Numbers on_twins(const Scene& scene, const std::function<Image(const Image&)>& operation,
                 const Device& other = gpu()) {
    const Image image = scene.on(Device::cpu());
    const Image result = operation(image);
    const auto bytes = [](const Image& made) {
        return to_array(made).reinterpret(DType::u8).read<std::uint8_t>();
    };
    for_each_instruction_set([&] { EXPECT_TRUE(bytes(operation(image)) == bytes(result)); });
    EXPECT_TRUE(bytes(operation(scene.on(other))) == bytes(result)) << "on the GPU";
    EXPECT_EQ(static_cast<bool>(result.mask()), scene.mask.has_value());
    EXPECT_EQ(result.spacing(), scene.spacing);
    return samples_of(result);
}

void expect_near(const Numbers& found, const Numbers& expected, double error) {
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
        if (!std::isnan(found[i]) || !std::isnan(expected[i])) {
            ASSERT_NEAR(found[i], expected[i], error) << "sample " << i;
        }
    }
}

/// sample(pixel, channel), interleaved.
Numbers defined(int pixels, int channels, const std::function<double(int, int)>& sample) {
    Numbers samples;
    for (int i = 0; i < pixels * channels; ++i) {
        samples.push_back(sample(i / channels, i % channels));
    }
    return samples;
}

double level_of(double value, ValueRange range) {
    return std::clamp(255 * (value - range.low) / (range.high - range.low), 0.0, 255.0);
}

TEST(BandRanges, AreThoseOfTheFiniteSamplesInTheMask) {
    std::vector<Scene> scenes{scene_of(DType::u8, {1, 9, 33}, 256),
                              scene_of(DType::f32, {3, 300, 301}, 1, true)};
    scenes[1].planes[0].values[5] = nan;
    scenes[1].planes[0].values[77] = -std::numeric_limits<double>::infinity();
    for (int count = 1; const DType dtype : all_types) {
        scenes.push_back(scene_of(dtype, {2, 5, 7}, count, count % 2 == 0));
        ++count;
    }
    for (const Scene& scene : scenes) {
        SCOPED_TRACE(title(scene));
        const auto check = [&](const Device& device) {
            const std::vector<ValueRange> ranges = band_ranges(scene.on(device));
            ASSERT_EQ(std::ssize(ranges), scene.count());
            for (int band = 0; band < scene.count(); ++band) {
                EXPECT_EQ(ranges[band].low, scene.range_of(band).low);
                EXPECT_EQ(ranges[band].high, scene.range_of(band).high);
            }
        };
        for_each_instruction_set([&] { check(Device::cpu()); });
        check(restricted_gpu());
    }
}

TEST(BandLevels, StretchEachBandByItself) {
    for (const DType dtype : std::span(all_types).subspan(1)) {
        const Scene scene = scene_of(dtype, {2, 5, 7}, 7, true);
        SCOPED_TRACE(title(scene));
        expect_near(on_twins(scene, [](const Image& image) { return to_levels(image).image; }),
                    defined(scene.size(), 7,
                            [&](int i, int band) {
                                return level_of(scene.planes[band].values[i], scene.range_of(band));
                            }),
                    0.5001);
    }
}

TEST(BandLevels, ShowThePickedBandsInTheirRanges) {
    const Scene scene = scene_of(DType::i16, {3, 200, 301}, 4, true);
    const std::vector<ValueRange> ranges{{0, 1e5}, {32'000, 32'500}, {0, 1}, {32'760, 32'767}};
    for (const auto& [bands, shown] :
         {std::pair<std::vector<int>, Place>{{}, {0, 1, 2}}, {{3, 1}, {3, 1, 3}}}) {
        const RgbOptions options{.bands = bands, .band_ranges = ranges};
        expect_near(on_twins(
                        scene, [&](const Image& image) { return to_rgb(image, options); },
                        restricted_gpu()),
                    defined(scene.size(), 3,
                            [&](int i, int channel) {
                                const int band = shown[channel];
                                return scene.shows(i)
                                           ? level_of(scene.planes[band].values[i], ranges[band])
                                           : 0;
                            }),
                    0.5001);
    }
}

TEST(BandLevels, RefuseWhatTheyCannotScale) {
    Scene scene = scene_of(DType::f32, {1, 3, 3}, 2);
    scene.planes[1].values[4] = nan;
    const Image image = scene.on(Device::cpu());
    const auto refuses = [](const std::string& words, const std::function<void()>& action) {
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, words, action));
    };
    refuses("to_levels: the image has NaN", [&] { to_levels(image, {.range = ValueRange{}}); });
    refuses("2 bands, got 1 ranges", [&] { to_levels(image, {.band_ranges = {{0, 1}}}); });
    refuses("got both", [&] { to_rgb(image, {{}, ValueRange{}, {{0, 1}, {0, 1}}}); });
    refuses("to_rgb: the image's bands are 0 to 1, got 2", [&] { to_rgb(image, {{2}}); });
}

TEST(BandDrawing, GivesEachBandItsMeanInTheMask) {
    const Voxels labels = noise({2, 5, 7}, 0, 3, 9);
    for (const DType dtype : all_types) {
        const Scene scene = scene_of(dtype, labels.sides, 7, true);
        SCOPED_TRACE(title(scene));
        const auto in_region = [&](int i) { return scene.shows(i) ? labels.values[i] : 0; };
        const Numbers expected = defined(scene.size(), 7, [&](int i, int band) {
            double sum = 0;
            int area = 0;
            for (int other = 0; other < scene.size(); ++other) {
                if (in_region(i) == 0 ? other == i : in_region(other) == in_region(i)) {
                    sum += scene.planes[band].values[other];
                    ++area;
                }
            }
            return sum / area;
        });
        expect_near(on_twins(scene,
                             [&](const Image& image) {
                                 return mean_colors(labels.on(image.device(), DType::u32), image);
                             }),
                    expected, dtype == DType::u32 || dtype == DType::i32 ? 256 : 0.51);
    }
}

TEST(BandDrawing, PutsLinesOnEachSliceAndNoneOnMaskedPixels) {
    const Scene scene = scene_of(DType::i16, {3, 300, 301}, 1, true);
    const Voxels labels = sprinkled(scene.planes[0].sides, 9, false, 5);
    const Numbers shown = samples_of(to_rgb(scene.on(Device::cpu())));
    const auto label = [&](int i) { return scene.shows(i) ? labels.values[i] : 0; };
    const Numbers expected = defined(scene.size(), 3, [&](int i, int channel) {
        const auto [z, y, x] = labels.place(i);
        const bool line =
            (x < 300 && label(i + 1) != label(i)) || (y < 299 && label(i + 301) != label(i));
        return line && scene.shows(i) ? channel + 1 : shown[(3 * i) + channel];
    });
    expect_near(on_twins(
                    scene,
                    [&](const Image& image) {
                        return draw_boundaries(labels.on(image.device(), DType::u32), image,
                                               {{1, 2, 3}});
                    },
                    restricted_gpu()),
                expected, 0);
}

}  // namespace
}  // namespace windrow::test
