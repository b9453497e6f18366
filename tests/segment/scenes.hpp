#pragma once

#include <algorithm>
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
    return ((x + (y * y / 150)) / 37) + (5 * ((y + (x / 3)) / 41));
}

/// Patches of colour under enough grain to break clusters into fragments.
inline Scene<> patches(int width, int height, unsigned seed = 1, int grain = 40) {
    std::mt19937 random(seed);
    return draw(width, height, 3, [&](int x, int y, int channel) {
        const int color = ((patch_at(x, y) + 1) * (53 + (channel * 38))) % 200;
        return color + static_cast<int>(random() % grain);
    });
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
