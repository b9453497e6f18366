#include <numbers>
#include <windrow/resize.hpp>

#include "support/devices.hpp"
#include "support/instruction_sets.hpp"
#include "tiles/frames.hpp"

namespace windrow::test {
namespace {

constexpr std::array methods{ResizeMethod::area, ResizeMethod::cubic, ResizeMethod::lanczos};

/// The share of a source pixel in an output pixel, up to a factor.
double plain_weight(ResizeMethod method, double ratio, double source, double pixel) {
    if (method == ResizeMethod::area) {
        return std::max(
            0.0, std::min(source + 1, (pixel + 1) * ratio) - std::max(source, pixel * ratio));
    }
    const double x = std::abs(source + 0.5 - ((pixel + 0.5) * ratio)) / std::max(ratio, 1.0);
    if (method == ResizeMethod::cubic) {
        const double outer = x < 2 ? (-0.5 * x * x * x) + (2.5 * x * x) - (4 * x) + 2 : 0;
        return x < 1 ? (1.5 * x * x * x) - (2.5 * x * x) + 1 : outer;
    }
    const double angle = std::numbers::pi * std::max(x, 1e-9);
    return x < 3 ? std::sin(angle) * std::sin(angle / 3) / (angle * angle) : 0;
}

/// Unrounded, unclamped, and with colour still multiplied by alpha.
std::vector<double> plain_resize(const Image& image, int width, int height, ResizeMethod method) {
    const std::vector<double> samples = values_of(image);
    const int channels = image.channels();
    std::vector<double> result;
    for (int i = 0; i < width * height * channels; ++i) {
        const int c = i % channels;
        const int row = i / channels / width;
        double sum = 0;
        double total = 0;
        for (int y = 0; y < image.height(); ++y) {
            const double down = plain_weight(method, 1.0 * image.height() / height, y, row);
            for (int x = 0; x < image.width() && down != 0; ++x) {
                const double weight = down * plain_weight(method, 1.0 * image.width() / width, x,
                                                          i / channels % width);
                const double* const pixel = &samples[((y * image.width()) + x) * channels];
                const bool weighted = image.has_alpha() && c < channels - 1;
                sum +=
                    weight * pixel[c] * (weighted ? pixel[channels - 1] / white(image.dtype()) : 1);
                total += weight;
            }
        }
        result.push_back(sum / total);
    }
    return result;
}

/// In levels. Colour counts in proportion to its alpha.
double distance_from_plain(const Image& result, const std::vector<double>& plain) {
    const std::vector<double> samples = values_of(result);
    const double top = white(result.dtype());
    const auto channels = static_cast<std::size_t>(result.channels());
    double largest = 0;
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const std::size_t last = i - (i % channels) + channels - 1;
        const bool is_alpha = result.has_alpha() && i == last;
        const double opacity = result.has_alpha() && !is_alpha ? plain[last] / top : 1;
        if (result.has_alpha() && !is_alpha && samples[last] == 0) {
            largest = std::max(largest, std::abs(samples[i]));
            continue;
        }
        const double exact = plain[i] / opacity;
        const double wanted =
            result.dtype() != DType::f32 || is_alpha ? std::clamp(exact, 0.0, top) : exact;
        const double distance = std::abs(samples[i] - wanted) * std::min(opacity, 1.0);
        largest = std::isnan(distance) ? top : std::max(largest, distance);
    }
    return largest;
}

TEST(Resize, FollowsItsDefinitionWithTheSameBytesEverywhere) {
    std::mt19937 random(5);
    const auto side = [&](int least, int most) {
        return least + static_cast<int>(random() % (most - least + 1));
    };
    int turn = 0;
    for (const DType dtype : {DType::u8, DType::u16, DType::f32}) {
        const double tolerance = dtype == DType::f32 ? 1e-5 : dtype == DType::u8 ? 0.501 : 0.6;
        for (int channels = 1; channels <= 4; ++channels) {
            for (int trial = 0; trial < 6; ++trial) {
                const NoiseFrame noise(side(1, 30), side(8, 16), channels, dtype, ++turn);
                const int width = side(1, 40);
                const int height = trial % 2 == 0 ? side(1, 7) : side(16, 30);
                const ResizeOptions options{methods[trial % 3]};
                SCOPED_TRACE(turn);
                const Image source = noise.on(Device::cpu());
                const std::vector<double> plain =
                    plain_resize(source, width, height, options.method);
                const Image on_gpu = resize(noise.on(gpu()), width, height, options);
                EXPECT_LE(distance_from_plain(on_gpu, plain), tolerance);
                for_each_instruction_set([&] {
                    const Image on_cpu = resize(source, width, height, options);
                    EXPECT_LE(distance_from_plain(on_cpu, plain), tolerance);
                    EXPECT_TRUE(dtype == DType::f32 || largest_difference(on_cpu, on_gpu) == 0);
                });
            }
        }
    }
}

TEST(Resize, ToTheSameSizeChangesNothing) {
    for (const DType dtype : {DType::u8, DType::f32}) {
        const NoiseFrame noise(21, 13, 3, dtype);
        for (const Device& device : all_devices()) {
            for (const ResizeMethod method : methods) {
                EXPECT_EQ(largest_difference(resize(noise.on(device), 21, 13, {method}),
                                             noise.on(device)),
                          0);
            }
        }
    }
}

TEST(Resize, HiddenColourStaysHidden) {
    std::vector<std::uint8_t> pixels;
    for (int i = 0; i < 12 * 12; ++i) {
        const auto alpha = static_cast<std::uint8_t>(i % 12 < 6 ? 0 : i);
        pixels.insert(pixels.end(), {static_cast<std::uint8_t>(alpha == 0 ? 255 : 90), alpha});
    }
    for (const Device& device : all_devices()) {
        const Image image =
            upload(device, {.data = pixels.data(), .width = 12, .height = 12, .channels = 2});
        const auto result = resize(image, 31, 29, {ResizeMethod::lanczos}).read<std::uint8_t>();
        for (std::size_t i = 0; i < result.size(); i += 2) {
            ASSERT_EQ(result[i], result[i + 1] == 0 ? 0 : 90);
        }
    }
}

TEST(Resize, FlatFloatsStayExactlyFlat) {
    const std::vector<float> flat(std::size_t{9} * 50, -1234.567F);
    for (const Device& device : all_devices()) {
        const Image image = to_image(upload(device, flat, {50, 9}));
        EXPECT_EQ(resize(image, 20, 7, {ResizeMethod::lanczos}).read<float>(),
                  std::vector(140, flat[0]));
    }
}

TEST(Resize, GivesTheSameBytesInBands) {
    const NoiseFrame noise(701, 603, 3, DType::u8);
    for (const auto& [width, height] : {std::pair(333, 211), {655, 777}}) {
        EXPECT_EQ(largest_difference(resize(noise.on(restricted_gpu()), width, height),
                                     resize(noise.on(Device::cpu()), width, height)),
                  0);
    }
}

TEST(Resize, TurnsALongColumnIntoALongRow) {
    const std::vector<std::uint8_t> column(200'000, 77);
    const Image image = to_image(wrap(Device::cpu(), column, {200'000, 1}));
    EXPECT_EQ(resize(image, 200'000, 1).read<std::uint8_t>(), column);
}

TEST(Resize, NamesWhatIsWrong) {
    const NoiseFrame noise(4, 4, 3, DType::u8);
    const Image image = noise.on(Device::cpu());
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "no image", [] { return resize({}, 1, 1); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "width must be at least 1, got 0",
                       [&] { return resize(image, 0, 1); }));
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "height must be at most 16777216",
                       [&] { return resize(image, 1, 1 << 25); }));
}

}  // namespace
}  // namespace windrow::test
