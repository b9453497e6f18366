#pragma once

#include <array>
#include <cstdint>
#include <windrow/tiles.hpp>

#include "gpu/recorder.hpp"
#include "tiles/tensors.hpp"

// Between planes of brightness, which upscale() cuts and stitches, and a model's own tensors. One
// step changes layout, crops, and maps channels and values.
namespace windrow::detail {

/// A place in a batch of f32 tiles, and the elements from it to its neighbours.
struct TileView {
    Array values;
    std::int64_t first = 0;
    std::int64_t pixel_step = 1;
    std::int64_t row_step = 0;
    std::int64_t channel_step = 0;
    std::int64_t tile_step = 0;

    static TileView of(const Array& values, const TensorSize& size, Layout layout = Layout::nchw) {
        const std::int64_t pixel_step = layout == Layout::nchw ? 1 : size.channels;
        return {.values = values,
                .pixel_step = pixel_step,
                .row_step = pixel_step * size.width,
                .channel_step = layout == Layout::nchw ? size.width * size.height : 1,
                .tile_step = size.tile_elements()};
    }

    /// From a later channel on, and as far in from the top as from the left.
    [[nodiscard]] TileView from(std::int64_t channel, std::int64_t inset) const {
        TileView view = *this;
        view.first += (channel * channel_step) + (inset * (row_step + pixel_step));
        return view;
    }
};

/// Output channel c is weights[c][3], plus weights[c][k] times each input channel k.
struct ChannelMix {
    int inputs = 1;  ///< 1 or 3.
    std::array<std::array<float, 4>, 3> weights{{{1}}};
    bool clamps = false;  ///< To 0..1.
};

/// Writes `size` of the target, which has 1 or 3 channels. On a GPU each array must fit a binding.
void mix_channels(gpu::Recorder& recorder, const TileView& source, const ChannelMix& mix,
                  const TileView& target, const TensorSize& size);

}  // namespace windrow::detail
