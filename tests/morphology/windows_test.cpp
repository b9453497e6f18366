// gaussian(), dilate() and erode().
#include <algorithm>
#include <limits>
#include <windrow/bands.hpp>
#include <windrow/filters.hpp>
#include <windrow/morphology.hpp>

#include "support/differences.hpp"
#include "support/instruction_sets.hpp"
#include "voxels.hpp"

namespace windrow::test {
namespace {

using Spacing = std::array<double, 3>;
constexpr auto invalid = ErrorCode::invalid_argument;

struct Case {
    DType dtype;
    std::int64_t low;
    std::int64_t high;
    Place sides;
    double size;
    bool is_masked = false;
    Spacing spacing{1, 1, 1};

    Voxels samples = noise(sides, low, high);
    Voxels mask = is_masked ? sprinkled(sides, 3, false) : noise(sides, 1, 1);

    [[nodiscard]] Image on(const Device& device) const {
        const Array flags = is_masked ? mask.on(device, DType::u8) : Array();
        return sides[0] == 1 ? bands(samples.on(device, dtype), {flags})
                             : volume(samples.on(device, dtype), {spacing, flags});
    }
};

std::vector<double> numbers_of(const Image& image) { return test::numbers_of(to_array(image)); }

std::vector<double> plain_gaussian(const Case& given) {
    const auto smooth = [&](Voxels voxels) {
        for (int axis = 0; axis < 3; ++axis) {
            const double sigma = given.size / given.spacing[axis];
            const int reach = static_cast<int>(std::lround(4 * sigma));
            const Voxels before = voxels;
            for (int i = 0; i < voxels.size(); ++i) {
                double sum = 0;
                double total = 0;
                for (int by = -reach; by <= reach; ++by) {
                    Place at = voxels.place(i);
                    at[axis] = std::clamp(at[axis] + by, 0, voxels.sides[axis] - 1);
                    total += std::exp(-by * by / (2 * sigma * sigma));
                    sum +=
                        std::exp(-by * by / (2 * sigma * sigma)) * before.values[before.index(at)];
                }
                voxels.values[i] = sum / total;
            }
        }
        return voxels.values;
    };
    Voxels counted = given.samples;
    std::ranges::transform(counted.values, given.mask.values, counted.values.begin(),
                           std::multiplies{});
    const std::vector<double> sums = smooth(counted);
    const std::vector<double> weights = smooth(given.mask);
    std::vector<double> means = given.samples.values;
    for (std::size_t i = 0; i < means.size(); ++i) {
        means[i] = given.mask.values[i] != 0 ? sums[i] / weights[i] : means[i];
    }
    return means;
}

std::vector<double> plain_extreme(const Case& given, Footprint footprint, double sign) {
    std::vector<double> result = given.samples.values;
    const int reach = static_cast<int>(given.size / std::ranges::min(given.spacing)) + 1;
    for (int i = 0; i < given.samples.size(); ++i) {
        given.samples.around(i, {reach, reach, reach}, [&](int other, Place by) {
            const double z = std::abs(by[0] * given.spacing[0]);
            const double y = std::abs(by[1] * given.spacing[1]);
            const double x = std::abs(by[2] * given.spacing[2]);
            const double far =
                footprint == Footprint::disc ? std::hypot(x, y, z) : std::max({x, y, z});
            if (far <= given.size + 1e-9 && given.mask.values[i] * given.mask.values[other] != 0) {
                result[i] = sign * std::max(sign * result[i], sign * given.samples.values[other]);
            }
        });
    }
    return result;
}

TEST(Gaussian, IsWithinALevelOfItsDefinitionAndTheSameBytesEverywhere) {
    for (const Case& given :
         std::vector<Case>{{DType::u8, 0, 255, {1, 70, 43}, 1.3},
                           {DType::u8, 0, 255, {1, 3, 2}, 9},
                           {DType::u8, 255, 255, {1, 9, 9}, 40},
                           {DType::u16, 0, 65535, {1, 31, 77}, 2.5, true},
                           {DType::i16, -32768, 32767, {9, 11, 13}, 2, false, {3, 1, 0.7}},
                           {DType::f32, -900, 900, {1, 140, 75}, 2},
                           {DType::f32, -900, 900, {7, 9, 21}, 1.1, true, {1, 20, 1}},
                           {DType::i32, -900000, 900000, {8, 5, 9}, 1},
                           {DType::i32, -2147483648, -2147483600, {1, 12, 19}, 2},
                           {DType::u32, 4294960000, 4294967295, {1, 12, 19}, 1.5, true}}) {
        SCOPED_TRACE(testing::Message() << name_of(given.dtype) << ", sigma " << given.size);
        const bool is_real = given.dtype == DType::f32;
        const double bound = is_real ? 2e-6 * static_cast<double>(given.high) : 0.53;
        const std::vector<double> expected = plain_gaussian(given);
        const auto on_gpu = numbers_of(gaussian(given.on(gpu()), {given.size}));
        EXPECT_LE(largest_difference(on_gpu, expected), bound);
        for_each_instruction_set([&] {
            const auto on_cpu = numbers_of(gaussian(given.on(Device::cpu()), {given.size}));
            EXPECT_LE(largest_difference(on_cpu, is_real ? expected : on_gpu), is_real ? bound : 0);
        });
    }
}

TEST(Dilate, AndErodeEqualTheirDefinition) {
    for (const Case& given :
         std::vector<Case>{{DType::u8, 0, 255, {1, 70, 43}, 1},
                           {DType::u8, 0, 255, {1, 5, 3}, 0},
                           {DType::u8, 0, 255, {1, 9, 4}, 1e3},
                           {DType::u16, 0, 65535, {1, 31, 37}, 5, true},
                           {DType::i8, -128, 127, {7, 8, 9}, 0.3, true, {0.3, 0.1, 0.15}},
                           {DType::i32, -2147483648, 2147483647, {9, 8, 11}, 2.5},
                           {DType::f32, -90000, 90000, {1, 90, 41}, 18}}) {
        for (const Footprint footprint : {Footprint::square, Footprint::disc}) {
            SCOPED_TRACE(testing::Message() << name_of(given.dtype) << ", radius " << given.size
                                            << ", footprint " << static_cast<int>(footprint));
            const std::vector<double> greatest = plain_extreme(given, footprint, 1);
            const std::vector<double> least = plain_extreme(given, footprint, -1);
            for (const Device& device : twins()) {
                EXPECT_EQ(numbers_of(dilate(given.on(device), {given.size, footprint})), greatest);
                EXPECT_EQ(numbers_of(erode(given.on(device), {given.size, footprint})), least);
            }
        }
    }
}

// Among few bright pixels, a window that is one too wide or too narrow shows.
TEST(Dilate, ReachesExactlyAsFarAtEveryRadius) {
    for (const int radius : {8, 9, 14, 15, 16, 22, 23, 78, 79, 100, 700}) {
        for (const Place sides : {Place{1, 2, 2003}, Place{1, 2003, 2}}) {
            Voxels points{sides};
            for (const int first : {0, 1311, 4005}) {
                points.values[first] = 1 + (first % 7);
            }
            std::vector<double> expected = points.values;
            for (const int first : {0, 1311, 4005}) {
                points.around(first, {0, radius, radius}, [&](int other, Place) {
                    expected[other] = std::max(expected[other], points.values[first]);
                });
            }
            for (const Device& device : twins()) {
                const Image image = bands(points.on(device, DType::f32));
                EXPECT_EQ(numbers_of(dilate(image, {static_cast<double>(radius)})), expected)
                    << radius;
            }
        }
    }
}

TEST(Windows, NaNSpreadsExactlyAsFarAsTheyReach) {
    Voxels row{{1, 1, 40}};
    row.values[20] = std::numeric_limits<double>::quiet_NaN();
    for (const Device& device : twins()) {
        const Image image = bands(row.on(device, DType::f32));
        for (const Image& result : {gaussian(image), dilate(image, {4}), erode(image, {4})}) {
            const std::vector<double> values = numbers_of(result);
            for (int x = 0; x < row.size(); ++x) {
                EXPECT_EQ(std::isnan(values[x]), std::abs(x - 20) <= 4) << x;
            }
        }
    }
}

TEST(Windows, HiddenColourNeverShowsAndAlphaIsFilteredToo) {
    for (const DType dtype : {DType::u8, DType::f32}) {
        const double white = dtype == DType::u8 ? 255 : 1;
        const double grey = dtype == DType::u8 ? 100 : 0.5;
        // Grey and alpha: opaque grey on the left, and hidden black and white on the right.
        Voxels pixels{{4, 30, 2}};
        for (int i = 0; i < pixels.size(); i += 2) {
            const bool is_opaque = pixels.place(i)[1] < 15;
            pixels.values[i] = is_opaque ? grey : white * (i / 2 % 2);
            pixels.values[i + 1] = is_opaque ? white : 0;
        }
        for (const Device& device : twins()) {
            const Image image = to_image(pixels.on(device, dtype));
            for (const Image& result :
                 {gaussian(image, {2}), dilate(image, {2}), erode(image, {2})}) {
                const std::vector<double> values = numbers_of(result);
                for (int i = 0; i < pixels.size(); i += 2) {
                    EXPECT_TRUE(values[i + 1] == 0 || std::abs(values[i] - grey) < 1e-5) << i;
                }
                EXPECT_TRUE(values[29] != white || values[31] != 0);
            }
        }
    }
}

TEST(Windows, TakeMoreThanABindingInBlocks) {
    const Voxels samples = noise({72, 70, 62}, 0, 255);
    for (const DType dtype : {DType::u8, DType::i32}) {
        for (const bool is_volume : {false, true}) {
            const auto filtered = [&](const Device& device) {
                const Array array = samples.on(device, dtype);
                const Image image = is_volume ? volume(array) : bands(array.reshape({720, 217, 2}));
                return std::pair(
                    numbers_of(dilate(image, {is_volume ? 3.0 : 17.0})),
                    numbers_of(dtype == DType::u8 ? gaussian(image)
                                                  : erode(image, {2, Footprint::disc})));
            };
            EXPECT_TRUE(filtered(restricted_gpu()) == filtered(Device::cpu())) << name_of(dtype);
        }
    }
}

TEST(Windows, NameABadOption) {
    const Image image = bands(noise({1, 4, 4}, 0, 9).on(Device::cpu(), DType::u8));
    EXPECT_TRUE(throws(invalid, "sigma must be", [&] { return gaussian(image, {NAN}); }));
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "1000", [&] { return gaussian(image, {1e9}); }));
    EXPECT_TRUE(throws(invalid, "erode: radius", [&] { return erode(image, {-1}); }));
    EXPECT_TRUE(throws(invalid, "mask must have shape (4, 4)", [&] {
        return masked(image, Array::zeros(Device::cpu(), DType::u8, {4, 5}));
    }));
    EXPECT_TRUE(throws(invalid, "spacing must be above 0",
                       [&] { return volume(to_array(image), {.spacing = {1, 0, 1}}); }));
}

}  // namespace
}  // namespace windrow::test
