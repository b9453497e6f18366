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
        expect_near(on_twins(scene, [](const Image& image) { return to_levels(image); }),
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
    refuses("to_levels: samples must be finite",
            [&] { to_levels(image, {.range = ValueRange{}}); });
    refuses("2 bands, got 1 ranges", [&] { to_levels(image, {.band_ranges = {{0, 1}}}); });
    refuses("got both", [&] { to_rgb(image, {{}, ValueRange{}, {{0, 1}, {0, 1}}}); });
    refuses("to_rgb: the image's bands are 0 to 1, got 2", [&] { to_rgb(image, {{2}}); });
}

Place cube(const Scene& scene, int radius) {
    return {scene.planes[0].sides[0] == 1 ? 0 : radius, radius, radius};
}

Numbers defined_median(const Scene& scene, int size) {
    const bool has_alpha = scene.is_picture && scene.count() % 2 == 0;
    return defined(scene.size(), scene.count(), [&](int i, int band) {
        Numbers window;
        scene.planes[band].around(i, cube(scene, size / 2), [&](int tap, Place) {
            const bool hidden =
                has_alpha && band + 1 < scene.count() && scene.planes.back().values[tap] <= 0;
            if (scene.shows(tap) && !hidden) {
                window.push_back(scene.planes[band].values[tap]);
            }
        });
        std::ranges::sort(window);
        return scene.shows(i) && !window.empty() ? window[window.size() / 2]
                                                 : scene.planes[band].values[i];
    });
}

void expect_medians(const Scene& scene, int size, const Device& other = gpu()) {
    SCOPED_TRACE(title(scene) + ", size " + std::to_string(size));
    expect_near(on_twins(
                    scene, [&](const Image& image) { return median(image, {size}); }, other),
                defined_median(scene, size), 0);
}

TEST(BandMedian, FollowsItsDefinitionForEveryType) {
    for (int turn = 0; const DType dtype : all_types) {
        expect_medians(scene_of(dtype, {1 + (turn % 2 * 18), 19, 23}, 1 + turn, turn % 3 == 0), 3);
        ++turn;
    }
    expect_medians(scene_of(DType::f32, {2, 53, 200}, 1), 3);
    expect_medians(scene_of(DType::u8, {1, 3, 4}, 256, true), 3);
    expect_medians(scene_of(DType::u8, {1, 1, 1}, 1, true), 3);
    expect_medians(scene_of(DType::i16, {1, 37, 150}, 3, true), 5);
    expect_medians(scene_of(DType::i16, {7, 8, 9}, 2, true), 5);
}

/// `options` has a range for each channel.
Numbers defined_bilateral(const Scene& scene, const BilateralOptions& options) {
    const auto counts = [&](int i) {
        return scene.shows(i) && std::ranges::all_of(scene.planes, [&](const Voxels& plane) {
                   return std::isfinite(plane.values[i]);
               });
    };
    Numbers means;
    for (int i = 0; i < scene.size(); ++i) {
        Numbers sums(scene.count());
        double total = 0;
        scene.planes[0].around(i, cube(scene, options.radius), [&](int tap, Place by) {
            double exponent = 0;
            for (int axis = 0; axis < 3; ++axis) {
                exponent += std::pow(by[axis] * scene.spacing[axis] / options.sigma_space, 2);
            }
            for (int band = 0; band < scene.count(); ++band) {
                const auto [low, high] = options.band_ranges[band];
                const Numbers& values = scene.planes[band].values;
                exponent +=
                    std::pow(255 * (values[tap] - values[i]) / (high - low) / options.sigma_color,
                             2) /
                    (scene.is_picture ? 1 : scene.count());
            }
            for (int band = 0; counts(tap) && band < scene.count(); ++band) {
                sums[band] += std::exp(-exponent / 2) * scene.planes[band].values[tap];
            }
            total += counts(tap) ? std::exp(-exponent / 2) : 0;
        });
        for (int band = 0; band < scene.count(); ++band) {
            means.push_back(counts(i) ? sums[band] / total : scene.planes[band].values[i]);
        }
    }
    return means;
}

void expect_bilateral_means(const Scene& scene, BilateralOptions options) {
    SCOPED_TRACE(title(scene));
    const Numbers found =
        on_twins(scene, [&](const Image& image) { return bilateral(image, options); });
    for (int band = static_cast<int>(options.band_ranges.size()); band < scene.count(); ++band) {
        options.band_ranges.push_back(scene.range_of(band));
    }
    const Numbers expected = defined_bilateral(scene, options);
    for (std::size_t i = 0; i < found.size(); ++i) {
        const auto [low, high] = scene.range_of(static_cast<int>(i % scene.count()));
        const double rounding = scene.dtype == DType::f32 ? 0.002 : 0.5;
        if (!std::isnan(found[i]) || !std::isnan(expected[i])) {
            ASSERT_NEAR(found[i], expected[i], rounding + (2e-6 * (high - low))) << "sample " << i;
        }
    }
}

TEST(BandBilateral, FollowsItsDefinitionForEveryType) {
    for (int turn = 0; const DType dtype : all_types) {
        Scene scene = scene_of(dtype, {1 + (turn % 2 * 4), 9, 19}, 1 + (turn % 4), turn % 3 == 0);
        scene.spacing[0] += 1.5 * (turn % 2);
        expect_bilateral_means(scene, {.radius = 1 + turn, .sigma_color = 10.0 + (20 * turn)});
        ++turn;
    }
    expect_bilateral_means(scene_of(DType::u16, {1, 3, 35}, 256), {.sigma_color = 80});
    Scene floats = scene_of(DType::f32, {2, 35, 131}, 1);
    floats.planes[0].values[200] = nan;
    expect_bilateral_means(floats, {.radius = 1});
    expect_bilateral_means(floats, {.radius = 1, .sigma_color = 1e300, .band_ranges = {{0, 900}}});
}

TEST(BandBilateral, RefusesASigmaThatReachesNoVoxel) {
    Scene scene = scene_of(DType::u8, {2, 2, 2}, 1);
    scene.spacing = {300, 100, 100};
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "denoise: sigma_space is in the unit",
                       [&] { return denoise(scene.on(Device::cpu())); }));
}

TEST(BandFilters, GiveTheSameBytesPastOneBinding) {
    for (const Place sides : {Place{9, 181, 183}, Place{1, 551, 553}}) {
        on_twins(
            scene_of(DType::i16, sides, 2, true),
            [](const Image& image) { return denoise(image, {.radius = 1}); }, restricted_gpu());
    }
}

TEST(MaskedPictures, LeaveTheirMaskedPixelsOutOfTheFilters) {
    Scene rgb = scene_of(DType::u8, {1, 40, 90}, 3);
    rgb.is_picture = true;
    rgb.mask = sprinkled({1, 40, 90}, 400, false);
    expect_medians(rgb, 3);
    Scene grey = scene_of(DType::u16, {1, 20, 90}, 2, true);
    grey.is_picture = true;
    grey.planes[1] = sprinkled({1, 20, 90}, 9, true, 7);
    expect_medians(grey, 5);

    rgb.mask = sprinkled({1, 40, 90}, 3, false);
    for (const double sigma : {40, 200}) {  // In narrow arithmetic, and in wide.
        const auto smooth = [&](const Image& image) {
            return bilateral(image, {.radius = 1, .sigma_color = sigma});
        };
        expect_near(on_twins(rgb, smooth),
                    defined_bilateral(rgb, {.radius = 1,
                                            .sigma_color = sigma,
                                            .band_ranges = std::vector<ValueRange>(3, {0, 255})}),
                    1);
    }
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
