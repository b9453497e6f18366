#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <windrow/model.hpp>

#include "tiles/tensors.hpp"

// Between planes of brightness, which upscale() works in, and a model's own tensors.
namespace windrow::detail {

template <class T>
T to_element(float value) {
    if constexpr (std::is_same_v<T, std::uint8_t>) {
        return static_cast<T>(std::lround(std::fmin(std::fmax(value, 0.0F), 255.0F)));
    } else {
        return T(value);
    }
}

/// How one of a model's tensors holds planes of brightness.
struct PlaneMap {
    PlaneMap(const TensorSize& tensor, Layout layout, DType dtype, const ModelOptions& options)
        : size(tensor),
          planar(layout == Layout::nchw),
          swap_red_blue(options.swap_red_blue && tensor.channels == 3),
          step(planar ? 1 : tensor.channels),
          values(value_map("model",
                           {.range = options.range.value_or(dtype == DType::u8 ? 255 : 1),
                            .mean = options.mean,
                            .deviation = options.deviation},
                           tensor.channels, DType::f32)) {}

    [[nodiscard]] std::int64_t channel(std::int64_t plane) const {
        return swapped_channel(plane % size.channels, swap_red_blue);
    }

    /// The element at which a plane's row starts.
    [[nodiscard]] std::int64_t row(std::int64_t plane, std::int64_t y) const {
        return (plane / size.channels * size.tile_elements()) +
               (channel(plane) * (planar ? size.height * size.width : 1)) + (y * size.width * step);
    }

    TensorSize size;
    bool planar;
    bool swap_red_blue;
    std::int64_t step;
    ValueMap values;
};

/// Fills the whole tensor, repeating the last picture, row and column where it is larger.
template <class T>
void pack(std::span<const float* const> planes, std::int64_t width, std::int64_t height,
          const PlaneMap& map, T* tensor) {
    for (std::int64_t plane = 0; plane < map.size.count * map.size.channels; ++plane) {
        const float* const source = planes[std::min(plane, std::ssize(planes) - 1)];
        const auto gain = static_cast<float>(map.values.gain[map.channel(plane)]);
        const auto bias = static_cast<float>(map.values.bias[map.channel(plane)]);
        for (std::int64_t y = 0; y < map.size.height; ++y) {
            const float* const in = source + (std::min(y, height - 1) * width);
            T* const out = tensor + map.row(plane, y);
            for (std::int64_t x = 0; x < map.size.width; ++x) {
                out[x * map.step] = to_element<T>((in[std::min(x, width - 1)] * gain) + bias);
            }
        }
    }
}

/// The top left of the tensor's first planes. Returns whether all of that is finite.
template <class T>
bool unpack(const T* tensor, const PlaneMap& map, std::span<float* const> planes,
            std::int64_t width, std::int64_t height) {
    int unusable = 0;
    for (std::int64_t plane = 0; plane < std::ssize(planes); ++plane) {
        const float gain = 1 / static_cast<float>(map.values.gain[map.channel(plane)]);
        const auto bias = static_cast<float>(map.values.bias[map.channel(plane)]);
        for (std::int64_t y = 0; y < height; ++y) {
            const T* const in = tensor + map.row(plane, y);
            float* const out = planes[plane] + (y * width);
            for (std::int64_t x = 0; x < width; ++x) {
                out[x] = (static_cast<float>(in[x * map.step]) - bias) * gain;
                unusable |= static_cast<int>(!std::isfinite(out[x]));
            }
        }
    }
    return unusable == 0;
}

}  // namespace windrow::detail
