#include <algorithm>
#include <cmath>
#include <windrow/windrow.hpp>

#include "support/data.hpp"
#include "support/devices.hpp"
#include "support/differences.hpp"
#include "support/instruction_sets.hpp"
#include "support/needs_gpu.hpp"

namespace windrow::test {
namespace {

/// Samples in the image's own units.
struct Picture {
    int width;
    int height;
    int channels;
    DType dtype;
    std::vector<double> samples =
        std::vector<double>(static_cast<std::size_t>(width) * height * channels);

    [[nodiscard]] int colors() const { return channels >= 3 ? 3 : 1; }
    [[nodiscard]] double level() const {
        return dtype == DType::u8 ? 1 : dtype == DType::u16 ? 257 : 1 / 255.0;
    }
    double& at(int x, int y, int c) { return samples[(((y * width) + x) * channels) + c]; }
    [[nodiscard]] double at(int x, int y, int c) const {
        return samples[(((y * width) + x) * channels) + c];
    }
    [[nodiscard]] bool inside(int x, int y) const {
        return x >= 0 && y >= 0 && x < width && y < height;
    }
    [[nodiscard]] bool visible(int x, int y) const {
        return inside(x, y) && (channels == colors() || at(x, y, colors()) > 0);
    }
    [[nodiscard]] std::string name() const {
        return std::to_string(width) + "x" + std::to_string(height) + "x" +
               std::to_string(channels) + " " + std::string(name_of(dtype));
    }
};

template <class T>
std::vector<double> filtered_as(const Device& device, const Picture& picture,
                                const DenoiseOptions& options) {
    const std::vector<T> samples(picture.samples.begin(), picture.samples.end());
    const ImageView view{samples.data(), picture.width, picture.height, picture.channels,
                         picture.dtype};
    const std::vector<T> result = denoise(upload(device, view), options).template read<T>();
    return {result.begin(), result.end()};
}

std::vector<double> filtered(const Device& device, const Picture& picture,
                             const DenoiseOptions& options) {
    return picture.dtype == DType::u8    ? filtered_as<std::uint8_t>(device, picture, options)
           : picture.dtype == DType::u16 ? filtered_as<std::uint16_t>(device, picture, options)
                                         : filtered_as<float>(device, picture, options);
}

/// Noise on blocks of colour. Where there is alpha, the left part has transparent specks and holes.
Picture noisy(int width, int height, int channels, DType dtype, double noise = 40) {
    Picture picture{width, height, channels, dtype};
    const auto random = random_values<float>(std::ssize(picture.samples), width + channels);
    for (int i = 0; i < std::ssize(random); ++i) {
        const int x = i / channels % width;
        const int y = i / channels / width;
        const double block = ((x / 9) + (y / 7) + (i % channels)) % 3 * (255 - noise) / 2;
        const bool clear = i % channels == picture.colors() && x < 20 && (random[i] < 0.2 || y > 9);
        const double value = clear ? 0 : (block + (random[i] * noise)) * picture.level();
        picture.samples[i] = dtype == DType::f32 ? static_cast<float>(value) : std::ceil(value);
    }
    return picture;
}

std::vector<double> plain_median(const Picture& in, int size) {
    Picture out = in;
    for (int i = 0; i < std::ssize(in.samples); ++i) {
        const int c = i % in.channels;
        std::vector<double> window;
        for (int tap = 0; tap < size * size; ++tap) {
            const int x = (i / in.channels % in.width) + (tap % size) - (size / 2);
            const int y = (i / in.channels / in.width) + (tap / size) - (size / 2);
            if (c < in.colors() ? in.visible(x, y) : in.inside(x, y)) {
                window.push_back(in.at(x, y, c));
            }
        }
        std::ranges::sort(window);
        out.samples[i] = window.empty() ? in.samples[i] : window[window.size() / 2];
    }
    return out.samples;
}

std::vector<double> plain_bilateral(const Picture& in, const DenoiseOptions& options) {
    Picture out = in;
    for (int pixel = 0; pixel < in.width * in.height; ++pixel) {
        const int x = pixel % in.width;
        const int y = pixel / in.width;
        std::array<double, 4> sum{};
        for (int v = y - options.radius; in.visible(x, y) && v <= y + options.radius; ++v) {
            for (int u = x - options.radius; u <= x + options.radius; ++u) {
                if (!in.visible(u, v)) {
                    continue;
                }
                double exponent = std::pow(std::hypot(u - x, v - y) / options.sigma_space, 2);
                for (int c = 0; c < in.colors(); ++c) {
                    const double levels = (in.at(u, v, c) - in.at(x, y, c)) / in.level();
                    exponent += std::pow(levels / options.sigma_color, 2);
                }
                sum[3] += std::exp(-exponent / 2);
                for (int c = 0; c < in.colors(); ++c) {
                    sum[c] += std::exp(-exponent / 2) * in.at(u, v, c);
                }
            }
        }
        for (int c = 0; sum[3] > 0 && c < in.colors(); ++c) {
            out.at(x, y, c) = sum[c] / sum[3];
        }
    }
    return out.samples;
}

/// The CPU's result, after checking that every device and instruction set agrees with it.
std::vector<double> agreed_result(const Picture& picture, const DenoiseOptions& options,
                                  double tolerance = 0) {
    std::vector<double> result = filtered(Device::cpu(), picture, options);
    EXPECT_LE(largest_difference(filtered(gpu(), picture, options), result), tolerance) << "GPU";
    for_each_instruction_set([&] {
        const Device one_thread = Device::cpu({.threads = 1});
        EXPECT_LE(largest_difference(filtered(one_thread, picture, options), result), tolerance);
    });
    return result;
}

const std::vector<std::pair<int, int>> sizes{{1, 1}, {1, 9}, {9, 1}, {2, 2}, {67, 19}, {530, 11}};
const std::vector<std::pair<int, DType>> formats{{1, DType::u8},  {2, DType::u8},  {3, DType::u8},
                                                 {4, DType::u8},  {1, DType::u16}, {4, DType::u16},
                                                 {2, DType::f32}, {3, DType::f32}};

TEST(Median, IsTheUpperMiddleOfTheClippedWindow) {
    for (const auto& [channels, dtype] : formats) {
        for (const int size : {3, 5}) {
            for (const auto& [width, height] : sizes) {
                const Picture picture = noisy(width, height, channels, dtype, 200);
                SCOPED_TRACE(picture.name() + ", size " + std::to_string(size));
                EXPECT_TRUE(agreed_result(picture, {.median = size, .radius = 0}) ==
                            plain_median(picture, size));
            }
        }
    }
}

TEST(Median, FiltersAnAlphaThatIsNegativeLikeAnyOther) {
    for (const int channels : {2, 4}) {
        Picture picture = noisy(67, 19, channels, DType::f32, 200);
        const auto random = random_values<float>(std::ssize(picture.samples));
        // Most windows then have nothing visible.
        std::ranges::transform(random, picture.samples.begin(), [](float x) { return x - 0.95F; });
        for (const int size : {3, 5}) {
            EXPECT_TRUE(agreed_result(picture, {.median = size, .radius = 0}) ==
                        plain_median(picture, size));
        }
    }
}

TEST(Bilateral, RoundsItsDefinitionInEveryFormat) {
    for (const auto& [channels, dtype] : formats) {
        for (const auto& [width, height] : sizes) {
            const Picture picture = noisy(width, height, channels, dtype);
            SCOPED_TRACE(picture.name());
            const auto result =
                agreed_result(picture, {.median = 0}, dtype == DType::f32 ? 1e-5 : 0);
            const double levels = dtype == DType::u8 ? 0.6 : dtype == DType::u16 ? 0.1 : 0.001;
            EXPECT_LE(largest_difference(result, plain_bilateral(picture, {})),
                      levels * picture.level());
        }
    }
}

TEST(Denoise, ShowsNoSeamBetweenTheCpusTilesAndGroups) {
    for (const int channels : {1, 3, 4}) {
        const Picture picture = noisy(531, 75, channels, DType::u8, 90);
        SCOPED_TRACE(picture.name());
        EXPECT_TRUE(agreed_result(picture, {.radius = 0}) == plain_median(picture, 3));
        agreed_result(picture, {.median = 0});
    }
    const Picture picture = noisy(1027, 131, 3, DType::u8, 30);
    for (const int radius : {1, 2, 7}) {
        SCOPED_TRACE(radius);
        agreed_result(picture, {.median = 0, .radius = radius, .sigma_color = 8});
    }
}

/// A lone dot of each brightness: every weight about it is tiny, and errs the same way.
Picture dots(int radius, DType dtype) {
    const int cell = radius + 1;
    Picture picture{(32 * cell) + radius, (2 * cell) + radius, 3, dtype};
    for (int dot = 0; dot < 64; ++dot) {
        for (int c = 0; c < (dot < 32 ? 1 : 3); ++c) {
            picture.at(radius + (dot % 32 * cell), radius + (dot / 32 * cell), c) =
                ((dot % 32 * 8) + 7) * picture.level();
        }
    }
    return picture;
}

TEST(Bilateral, IsWithinOneLevelAtAnySetting) {
    for (const auto& [radius, dtype] :
         {std::pair{1, DType::u8}, {3, DType::u8}, {7, DType::u8}, {3, DType::u16}}) {
        for (const double sigma_color :
             {1e-9, 0.8, 1.0, 8.0, 13.0, 27.5, 28.0, 60.0, 100.0, 250.0, 1e300}) {
            for (const double sigma_space : {0.2, 5.0, 1e9}) {
                const DenoiseOptions options{0, radius, sigma_space, sigma_color};
                for (const Picture& picture : {dots(radius, dtype), noisy(23, 17, 3, dtype, 128)}) {
                    SCOPED_TRACE(testing::Message()
                                 << picture.name() << ", radius " << radius << ", sigmas "
                                 << sigma_space << ", " << sigma_color);
                    EXPECT_LE(largest_difference(agreed_result(picture, options),
                                                 plain_bilateral(picture, options)),
                              picture.level());
                }
            }
        }
    }
}

TEST(Bilateral, LeavesOutTransparentPixelsAtAnySigma) {
    const Picture picture = noisy(23, 17, 4, DType::u8, 250);
    for (const double sigma_color : {1.0, 27.5, 28.0, 39.0, 55.0, 100.0, 101.0}) {
        for (const double sigma_space : {0.1, 1e9}) {
            const DenoiseOptions options{0, 3, sigma_space, sigma_color};
            EXPECT_LE(largest_difference(agreed_result(picture, options),
                                         plain_bilateral(picture, options)),
                      1)
                << sigma_space << ", " << sigma_color;
        }
    }
}

TEST(Denoise, AFlatImageComesBackUnchanged) {
    for (const auto& [channels, dtype] : formats) {
        for (const double value : {1.0, 77.0, 255.0}) {
            Picture flat{21, 10, channels, dtype};
            std::ranges::fill(flat.samples, static_cast<float>(value * flat.level()));
            EXPECT_EQ(agreed_result(flat, {}), flat.samples) << flat.name();
        }
    }
}

TEST(Denoise, HiddenColourDoesNotBleed) {
    const Picture picture = noisy(40, 20, 4, DType::u8);
    Picture repainted = picture;
    for (int pixel = 0; pixel < 40 * 20; ++pixel) {
        if (!picture.visible(pixel % 40, pixel / 40)) {
            repainted.at(pixel % 40, pixel / 40, 0) = pixel % 256;
        }
    }
    const auto a = agreed_result(picture, {});
    const auto b = agreed_result(repainted, {});
    for (std::size_t red = 0; red < a.size(); red += 4) {
        EXPECT_TRUE(a[red + 3] == 0 || a[red] == b[red]) << red / 4;
    }
}

TEST(Bilateral, NanAndInfinityStayWhereTheyAre) {
    Picture picture = noisy(9, 9, 3, DType::f32);
    picture.at(2, 2, 0) = NAN;
    picture.at(5, 5, 1) = INFINITY;
    picture.at(7, 7, 2) = 3e38;
    picture.at(7, 8, 2) = -3e38;
    for (const Device& device : all_devices()) {
        const auto result = filtered(device, picture, {.median = 0});
        EXPECT_EQ(std::ranges::count_if(result, [](double v) { return !std::isfinite(v); }), 2);
    }
}

TEST(Denoise, BlocksGiveTheSameBytesAsOneBinding) {
    needs_gpu();
    const Picture picture = noisy(1001, 777, 3, DType::u8);
    EXPECT_TRUE(filtered(restricted_gpu(), picture, {}) == filtered(Device::cpu(), picture, {}));
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "max_binding_bytes", [] {
        return median(to_image(Array::zeros(restricted_gpu(), DType::u8, {3, 400'000})));
    }));
}

TEST(Denoise, ReadsBorrowedRowsInEitherDirection) {
    const auto bytes = random_values<std::uint8_t>(100 * 9);
    const ImageView view{.data = &bytes[800], .width = 33, .height = 9, .row_stride = -100};
    const Device cpu = Device::cpu();
    for (const DenoiseOptions& options :
         {DenoiseOptions{.median = 0}, DenoiseOptions{.radius = 0}}) {
        EXPECT_EQ(denoise(wrap(cpu, view), options).read<std::uint8_t>(),
                  denoise(upload(cpu, view), options).read<std::uint8_t>());
    }
}

TEST(Denoise, BadOptionsAreNamed) {
    const Image image = to_image(Array::zeros(Device::cpu(), DType::u8, {2, 2}));
    const auto refuses = [&](const std::string& words, const DenoiseOptions& options) {
        return throws(ErrorCode::invalid_argument, words, [&] { return denoise(image, options); });
    };
    EXPECT_TRUE(refuses("median must be 0, 3 or 5, got 4", {.median = 4}));
    EXPECT_TRUE(refuses("radius must be 0 to 7, got 8", {.radius = 8}));
    EXPECT_TRUE(refuses("sigma_space must be above 0, got -1", {.sigma_space = -1}));
    EXPECT_TRUE(refuses("sigma_color must be above 0, got nan", {.sigma_color = NAN}));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "3 or 5", [&] { return median(image, {0}); }));
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, "1 to 7", [&] { return bilateral(image, {0}); }));
}

}  // namespace
}  // namespace windrow::test
