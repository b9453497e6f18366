#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <windrow/tiles.hpp>

// What cutting and stitching both know about a batch of tiles.
namespace windrow::detail {

/// The size of a batch, whatever its layout.
struct TensorSize {
    std::int64_t count = 0;
    std::int64_t channels = 0;
    std::int64_t height = 0;
    std::int64_t width = 0;

    /// From a shape of rank 4.
    static TensorSize of(const Shape& shape, Layout layout) {
        return layout == Layout::nchw ? TensorSize{shape[0], shape[1], shape[2], shape[3]}
                                      : TensorSize{shape[0], shape[3], shape[1], shape[2]};
    }

    [[nodiscard]] Shape shape(Layout layout) const {
        return layout == Layout::nchw ? Shape{count, channels, height, width}
                                      : Shape{count, height, width, channels};
    }

    [[nodiscard]] std::int64_t tile_elements() const { return channels * height * width; }
};

/// tensor value = sample * gain + bias, for each of the tensor's channels.
struct ValueMap {
    std::array<double, 4> gain{};
    std::array<double, 4> bias{};
};

/// Checks the format against the tensor's channels. `samples` is the frame's type.
ValueMap value_map(std::string_view operation, const TensorFormat& format, std::int64_t channels,
                   DType samples);

/// Where a channel is once red and blue have changed places, if they do.
constexpr std::int64_t swapped_channel(std::int64_t channel, bool swap_red_blue) {
    return swap_red_blue && channel < 3 ? 2 - channel : channel;
}

/// Enough rows to repay a CPU task and its buffers.
constexpr std::int64_t tile_rows_per_task(std::int64_t width) {
    constexpr std::int64_t task_pixels = 1 << 15;
    return 1 + (task_pixels / width);
}

}  // namespace windrow::detail
