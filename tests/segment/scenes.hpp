#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <map>
#include <random>
#include <ranges>
#include <set>
#include <windrow/superpixels.hpp>

#include "segment/definitions.hpp"
#include "support/devices.hpp"

namespace windrow::test {

template <class T = std::uint8_t>
struct Scene {
    int width;
    int height;
    int channels;
    std::vector<T> samples;

    [[nodiscard]] Image on(const Device& device) const {
        return upload(device, ImageView{samples.data(), width, height, channels, dtype_of<T>});
    }
};

/// A scene from sample(x, y, channel), called in raster order.
template <class T = std::uint8_t, class Sample>
Scene<T> draw(int width, int height, int channels, const Sample& sample) {
    Scene<T> scene{width, height, channels};
    for (int i = 0; i < width * height * channels; ++i) {
        const int pixel = i / channels;
        scene.samples.push_back(static_cast<T>(sample(pixel % width, pixel / width, i % channels)));
    }
    return scene;
}

inline std::mt19937 seeded(unsigned seed) { return std::mt19937(seed); }

/// Which of several curved patches a pixel lies in.
inline int patch_at(int x, int y) {
    const auto bend = static_cast<int>(std::int64_t{y} * y / 150);
    return ((x + bend) / 37) + (5 * ((y + (x / 3)) / 41));
}

/// Patches of colour under enough grain to break clusters into fragments.
inline Scene<> patches(int width, int height, unsigned seed = 1, int grain = 40) {
    std::mt19937 random(seed);
    return draw(width, height, 3, [&](int x, int y, int channel) {
        const int color = ((patch_at(x, y) + 1) * (53 + (channel * 38))) % 200;
        return color + static_cast<int>(random() % grain);
    });
}

/// x, y and three channels.
using Point = std::array<double, 5>;

inline Point lab_point(const Scene<>& scene, int pixel) {
    std::array<double, 3> rgb{};
    for (int i = 0; i < 3; ++i) {
        const double v = scene.samples[(pixel * 3) + i] / 255.;
        rgb[i] = v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4);
    }
    const auto f = [&](double r, double g, double b) {
        const double t = ((r * rgb[0]) + (g * rgb[1]) + (b * rgb[2])) / (r + g + b);
        return t > 0.008856 ? std::cbrt(t) : (7.787 * t) + (16. / 116);
    };
    const double y = f(0.2126, 0.7152, 0.0722);
    const std::div_t place = std::div(pixel, scene.width);
    return {1. * place.rem, 1. * place.quot, (116 * y) - 16, 500 * (f(0.4124, 0.3576, 0.1805) - y),
            200 * (y - f(0.0193, 0.1192, 0.9505))};
}

/// The share of pixels that lie in their label's commonest region.
inline double accuracy(const Labels& labels, int width,
                       const std::function<int(int, int)>& region) {
    std::map<std::uint32_t, std::map<int, int>> overlaps;
    for (int i = 0; i < std::ssize(labels); ++i) {
        ++overlaps[labels[i]][region(i % width, i / width)];
    }
    double right = 0;
    for (const auto& [label, regions] : overlaps) {
        right += std::ranges::max(regions | std::views::values);
    }
    return right / static_cast<double>(labels.size());
}

inline Labels labels_of(const Superpixels& result) { return result.labels.read<std::uint32_t>(); }

inline std::uint32_t count_of(const Superpixels& result) {
    return result.count.read<std::uint32_t>()[0];
}

/// Whether the labels run from 1 to the count, and each is one piece.
inline testing::AssertionResult is_partition(const Superpixels& result) {
    const Labels labels = labels_of(result);
    std::set<std::uint32_t> used(labels.begin(), labels.end());
    used.erase(0);
    const std::uint32_t pieces =
        std::ranges::max(flood_fill(labels, static_cast<int>(result.labels.shape()[1])));
    if (pieces == used.size() && pieces == count_of(result) && pieces == std::ranges::max(labels)) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << used.size() << " labels up to " << std::ranges::max(labels) << " in " << pieces
           << " pieces, count " << count_of(result);
}

}  // namespace windrow::test
