#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <vector>
#include <windrow/tiles.hpp>

#include "gpu/testing.hpp"
#include "support/devices.hpp"
#include "support/differences.hpp"

// Seeded frames, and plain ways to read images and tensors. Model and video tests use them too.
namespace windrow::test {

inline double white(DType dtype) {
    return dtype == DType::f32 ? 1 : (1 << (8 * size_of(dtype))) - 1;
}

/// Noise in host memory, with a gap after each row.
class NoiseFrame {
public:
    NoiseFrame(std::int64_t width, std::int64_t height, int channels, DType dtype,
               unsigned seed = 1)
        : view_{nullptr, width, height, channels, dtype, ((width * channels) + 3) * size_of(dtype)},
          bytes_(view_.row_stride * height) {
        std::mt19937 random(seed);
        for (std::size_t i = 0; i < bytes_.size(); i += size_of(dtype)) {
            const std::uint32_t bits = random();
            const float fraction = static_cast<float>(bits >> 8) / (1 << 24);
            std::memcpy(&bytes_[i],
                        dtype == DType::f32 ? static_cast<const void*>(&fraction) : &bits,
                        size_of(dtype));
        }
    }

    [[nodiscard]] ImageView view() const {
        ImageView pixels = view_;
        pixels.data = bytes_.data();
        return pixels;
    }

    /// On the CPU it keeps its row stride.
    [[nodiscard]] Image on(const Device& device) const {
        return device.is_gpu() ? upload(device, view()) : wrap(device, view());
    }

private:
    ImageView view_;
    std::vector<std::byte> bytes_;
};

inline double from_half(Half half) {
    const int exponent = (half.bits >> 10) & 31;
    const int fraction = half.bits & 1023;
    const double size =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    return half.bits >= 0x8000 ? -size : size;
}

/// The elements of an array of any type that these tests use.
inline std::vector<double> values_of(const Array& array) {
    const auto widen = [](const auto& elements) {
        return std::vector<double>(elements.begin(), elements.end());
    };
    if (array.dtype() == DType::f16) {
        std::vector<double> values;
        for (const Half half : array.read<Half>()) {
            values.push_back(from_half(half));
        }
        return values;
    }
    if (array.dtype() == DType::f32) {
        return widen(array.read<float>());
    }
    return array.dtype() == DType::u8 ? widen(array.read<std::uint8_t>())
                                      : widen(array.read<std::uint16_t>());
}

inline std::vector<double> values_of(const Image& image) { return values_of(to_array(image)); }

inline double largest_difference(const Image& a, const Image& b) {
    return largest_difference(values_of(a), values_of(b));
}

/// The samples of an image with each pixel repeated `scale` times along both axes.
inline std::vector<double> repeated_pixels(const Image& image, int scale) {
    const std::vector<double> samples = values_of(image);
    std::vector<double> repeated;
    for (std::int64_t y = 0; y < image.height() * scale; ++y) {
        for (std::int64_t x = 0; x < image.width() * scale; ++x) {
            const auto pixel =
                samples.begin() + (((y / scale * image.width()) + (x / scale)) * image.channels());
            repeated.insert(repeated.end(), pixel, pixel + image.channels());
        }
    }
    return repeated;
}

/// Fails the first allocation of a job that returns its frame unchanged, then the second, and so on
/// until it gets through.
template <class Job>
void expect_identity_or_clean_failure(const Device& device, const NoiseFrame& noise,
                                      const Job& job) {
    device.wait();
    const std::int64_t idle = device.counters().live_bytes;
    for (int skip = 0; !testing::Test::HasFailure(); ++skip) {
        detail::gpu::inject_allocation_failure(device, skip);
        try {
            EXPECT_EQ(
                largest_difference(job(upload(device, noise.view())), noise.on(Device::cpu())), 0);
            EXPECT_GT(skip, 3);
            break;
        } catch (const Error& error) {
            EXPECT_EQ(error.code(), ErrorCode::out_of_memory) << error.what();
        }
        device.wait();
        EXPECT_EQ(device.counters().live_bytes, idle);
    }
    detail::gpu::inject_allocation_failure(device, -1);
}

}  // namespace windrow::test
