#include "same_bytes/inputs.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <windrow/elementwise.hpp>

#include "support/data.hpp"

namespace windrow::test {
namespace {

std::int64_t elements_in(const Shape& shape) {
    return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

/// Of the whole 16 bits.
std::vector<std::uint16_t> disc_samples(const Shape& shape, int grain) {
    const std::int64_t channels = shape.back();
    const std::int64_t width = shape[shape.size() - 2];
    const std::int64_t height = shape[shape.size() - 3];
    std::mt19937 random(3);
    const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random() % end); };
    std::vector<std::uint16_t> samples(elements_in(shape));
    const std::int64_t pixels = std::ssize(samples) / channels;
    for (int disc = 0; disc < 14; ++disc) {
        const std::array centre{below(width), below(height), below(pixels / (width * height))};
        const std::int64_t radius = 2 + below(std::min(width, height) / 4);
        const auto color = random_values<std::uint16_t>(channels, disc);
        for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
            const std::int64_t x = (pixel % width) - centre[0];
            const std::int64_t y = (pixel / width % height) - centre[1];
            const std::int64_t z = (pixel / width / height) - centre[2];
            const std::int64_t full = 2 * radius;  // The edge is about a pixel wide.
            const std::int64_t cover =
                std::clamp<std::int64_t>((radius * radius) - (x * x) - (y * y) - (z * z), 0, full);
            for (std::int64_t c = 0; cover > 0 && c < channels; ++c) {
                std::uint16_t& sample = samples[(pixel * channels) + c];
                sample = ((color[c] * cover) + (sample * (full - cover))) / full;
            }
        }
    }
    for (std::uint16_t& sample : samples) {
        // Black stays, so that an alpha channel has pixels that are fully transparent.
        sample = sample == 0 ? 0 : std::min<std::int64_t>(sample + below((257 * grain) + 1), 65535);
    }
    return samples;
}

}  // namespace

Array noise(const Device& device, DType dtype, const Shape& shape, unsigned seed) {
    const auto bytes = random_values<std::uint8_t>(elements_in(shape) * size_of(dtype), seed);
    return upload(device, std::as_bytes(std::span(bytes)), dtype, shape);
}

Array floats(const Device& device, const Shape& shape, bool odd, unsigned seed) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    constexpr std::array oddities{
        std::numeric_limits<float>::quiet_NaN(), infinity, -infinity, 0.F, -0.F, 3e9F, -3e9F, 5e9F};
    std::vector<float> values;
    for (const std::uint32_t bits : random_values<std::uint32_t>(elements_in(shape), seed)) {
        const float plain = static_cast<float>(static_cast<int>(bits % 153'600) - 76'800) / 256;
        values.push_back(odd && bits >> 29 == 0 ? oddities[(bits >> 26) % 8] : plain);
    }
    return upload(device, values, shape);
}

Array discs(const Device& device, DType dtype, const Shape& shape, int grain) {
    const Array deep = upload(device, disc_samples(shape, grain), shape);
    switch (dtype) {
        case DType::u8:
            return cast(floor_divide(deep, 257), dtype);
        case DType::u32:
            return multiply(cast(deep, dtype), 65537);
        case DType::f32:
            return divide(cast(deep, dtype), 65536);
        default:
            return cast(deep, dtype);
    }
}

Array disc_flags(const Device& device, const Shape& shape) {
    Shape of_one_channel = shape;
    of_one_channel.push_back(1);
    return greater(discs(device, DType::u8, of_one_channel), 60).reshape(shape);
}

}  // namespace windrow::test
