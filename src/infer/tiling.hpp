#pragma once

#include <cstdint>
#include <windrow/model.hpp>

#include "infer/geometry.hpp"
#include "infer/gpu_history.hpp"

namespace windrow::detail {

/// How a frame goes through a model.
struct Tiling {
    TileGrid grid;
    /// Of the model's input, which starts a margin before its tile and is rounded up to suit it.
    std::int64_t input_width;
    std::int64_t input_height;
    std::int64_t batch;  ///< Tiles at a time.

    [[nodiscard]] std::int64_t batch_pixels() const { return batch * input_width * input_height; }
};

/// Checks the options. An automatic tile is the one that wastes least, with at most `most_pixels`
/// of input in a batch; if there is none, it is the smallest.
Tiling choose_tiling(std::int64_t width, std::int64_t height, const ModelGeometry& model,
                     const UpscaleOptions& options, std::int64_t most_pixels);

/// The `most_pixels` that suit ONNX Runtime, and those that suit a GPU.
std::int64_t most_pixels_on_host(const ModelGeometry& model);
std::int64_t most_pixels_on_gpu(const ModelGeometry& model, const network::Network& network,
                                const GpuTarget& target);

}  // namespace windrow::detail
